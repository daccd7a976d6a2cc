# Fits the problems that lars.py wrote to the first file, and writes R's answers to the second.
suppressMessages({library(lars); library(pls); library(jsonlite)})
files <- commandArgs(TRUE)

solve_lars <- function(k, x, y) {
  type <- if (k$method == "stagewise") "forward.stagewise" else k$method
  call <- list(x, y, type = type, normalize = k$standardize, intercept = k$intercept,
               use.Gram = ncol(x) < 200, max.steps = 2000)
  fit <- do.call(lars, call)
  answer <- list(slopes = unname(fit$beta[, , drop = FALSE]), lam = c(fit$lambda, 0),
                 rss = unname(fit$RSS))
  if (k$folds > 0) {
    set.seed(1)
    cv <- do.call(cv.lars, c(call, K = k$folds, plot.it = FALSE, mode = "fraction"))
    answer$cv <- cbind(cv$cv, cv$cv.error)
  }
  answer
}

solve_components <- function(k, x, y) {
  call <- list(y ~ x, ncomp = k$size, scale = k$standardize, center = k$intercept,
               method = if (k$method == "pcr") "svdpc" else "oscorespls")
  if (k$folds > 0) {
    set.seed(1)
    segments <- split(seq_along(y), sample(rep(seq_len(k$folds), length = length(y))))
    call <- c(call, list(validation = "CV", segments = unname(segments)))
  }
  fit <- do.call(mvr, call)
  slopes <- t(matrix(fit$coefficients, ncol(x)) / if (k$standardize) fit$scale else 1)
  answer <- list(slopes = slopes, rss = I(unname(colSums(matrix(fit$residuals, nrow(x))^2))),
                 x_ratio = I(unname(cumsum(fit$Xvar) / fit$Xtotvar)))
  if (k$folds > 0) answer$cv <- I(c(fit$validation$PRESS) / nrow(x))
  answer
}

answers <- lapply(read_json(files[1]), function(k) {
  x <- matrix(as.numeric(unlist(k$x)), length(k$y), byrow = TRUE)
  solver <- if (k$method %in% c("pcr", "pls")) solve_components else solve_lars
  tryCatch(suppressWarnings(solver(k, x, as.numeric(unlist(k$y)))),
           error = function(e) list(error = conditionMessage(e)))
})
write_json(answers, files[2], digits = I(17), auto_unbox = TRUE, na = "null")
