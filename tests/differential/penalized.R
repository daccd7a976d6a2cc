# Answers the problems that penalized.py has written. Usage: Rscript penalized.R IN OUT
suppressMessages(library(glmnet))
files <- commandArgs(TRUE)
answer <- function(q) {
  x <- if (ncol(q$x) == 1) stop("glmnet needs two columns") else q$x
  bound <- function(value, sign) if (is.null(value)) sign * Inf else ifelse(abs(value) > 1e99, sign * Inf, value)
  run <- function(...) glmnet(
    x, if (q$family == "multinomial") factor(q$y) else q$y, q$family, weights = q$weights,
    offset = q$offset, alpha = q$l1_ratio, standardize = !isFALSE(q$standardize),
    intercept = !isFALSE(q$intercept), lower.limits = bound(q$lower, -1),
    upper.limits = bound(q$upper, 1), control = list(thresh = 1e-18, maxit = 3e5),
    penalty.factor = if (is.null(q$penalty_factor)) rep(1, ncol(x)) else q$penalty_factor, ...)
  fit <- run(lambda = q$lambdas)
  b <- coef(fit)
  if (is.list(b)) b <- do.call(rbind, b)[order(rep(seq_len(ncol(x) + 1), length(b))), , drop = FALSE]
  list(first = I(run(nlambda = 3, lambda.min.ratio = 0.5)$lambda[2]), coef = t(as.matrix(b)))
}
answers <- lapply(readLines(files[1]), function(line) tryCatch(
  suppressWarnings(answer(jsonlite::fromJSON(line))), error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, files[2], digits = NA, na = "null")
