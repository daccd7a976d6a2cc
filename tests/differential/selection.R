# R's answers to the problems that selection.py writes: Rscript selection.R PROBLEMS ANSWERS
files <- commandArgs(TRUE)
options(warn = -1)

answer <- function(problem) {
  d <- as.data.frame(problem$data, stringsAsFactors = TRUE)
  used <- quote(w > 0)  # R's step counts rows of weight zero; rselect does not
  gaussian <- problem$family == "gaussian"
  fit <- function(f) {
    if (gaussian) return(do.call(lm, list(f, d, weights = quote(w), subset = used)))
    control <- list(epsilon = 1e-10, maxit = 100)
    do.call(glm, list(f, problem$family, d, weights = quote(w), subset = used, control = control))
  }
  full <- fit(as.formula(problem$formula))
  with_terms <- function(labels) {
    fit(reformulate(c("1", labels, unlist(problem$offset)), formula(full)[[2]], problem$intercept))
  }
  if (!gaussian && max(abs(full$linear.predictors)) > 15) return(list(separated = TRUE))
  test <- if (gaussian) "F" else "LRT"
  last <- function(table) unname(table[, ncol(table)])
  labels <- labels(terms(full))
  least <- with_terms(unlist(problem$keep))
  start <- if (problem$start == "full") full else least
  sequential <- anova(full, test = test)
  out <- list(
    coef = unname(coef(full)), se = unname(sqrt(diag(vcov(full)))), aic = AIC(full), bic = BIC(full),
    drop1 = last(drop1(full, test = test)), anova = c(na.omit(last(sequential)))
  )
  if (gaussian) {
    out$r2 <- summary(full)$adj.r.squared
    out$confint <- c(t(confint(full)))
    out$interval <- c(t(predict(full, d[d$w > 0, ][1:3, ], interval = "prediction", weights = 1)))
  } else if (!anyNA(coef(full)) && length(coef(full)) < 8) {
    out$profile <- c(t(suppressMessages(confint(full))))
  }

  k <- c(aic = 2, kic = 3, bic = log(nobs(full)))[[problem$by]]
  scope <- list(lower = formula(least), upper = formula(full))
  chosen <- step(start, scope, direction = problem$direction, k = k, trace = 0)
  out$steps <- chosen$anova$AIC
  out$fitted <- unname(fitted(chosen))

  if (length(labels) <= 7) {
    parts <- strsplit(labels, ":")
    inside <- outer(seq_along(parts), seq_along(parts), Vectorize(function(i, j) all(parts[[j]] %in% parts[[i]])))
    sets <- lapply(seq_len(2^length(labels)) - 1, function(i) bitwAnd(i, 2^(seq_along(labels) - 1)) > 0)
    sets <- Filter(function(s) !any(inside[s, !s]) && all(problem$keep %in% labels[s]), sets)
    fits <- lapply(sets, function(s) with_terms(labels[s]))
    out$subsets <- unname(c(tapply(sapply(fits, deviance), sapply(fits, `[[`, "rank"), min)))
    out$best <- min(sapply(fits, AIC, k = k))
  }
  out
}

problems <- jsonlite::fromJSON(files[1], simplifyDataFrame = FALSE)
answers <- lapply(problems, function(p) tryCatch(answer(p), error = function(e) list(error = conditionMessage(e))))
jsonlite::write_json(answers, files[2], digits = I(12), na = "null")
