# Writes lars.json: R's lars on the bundled data. Run it from this folder.
library(lars)

path <- function(data, formula, method, rows = NULL, standardize = TRUE, intercept = TRUE) {
  d <- read.csv(sprintf("../../rselect/datasets/%s.csv", data))
  d <- d[if (is.null(rows)) TRUE else seq_len(rows), ]
  frame <- model.frame(as.formula(formula), d)
  call <- list(model.matrix(terms(frame), frame)[, if (intercept) -1 else TRUE],
               model.response(frame), normalize = standardize, intercept = intercept,
               type = if (method == "stagewise") "forward.stagewise" else method)
  fit <- do.call(lars, call)
  case <- list(data = data, formula = formula, method = method, rows = nrow(d),
               standardize = standardize, slopes = unname(coef(fit)), lam = c(fit$lambda, 0),
               df = unname(fit$df), rss = unname(fit$RSS), cp = unname(fit$Cp))
  if (method != "lasso") return(case)
  at <- c(fraction = 0.6, lambda = fit$lambda[3] * 0.9, norm = sum(abs(fit$beta[3, ] * fit$normx)) * 0.9, step = 3.5)
  case$at <- lapply(names(at), function(mode) list(
    name = sub("lambda", "lam", mode), value = at[[mode]] - (mode == "step"),
    slopes = unname(coef(fit, s = at[[mode]], mode = mode))))
  set.seed(7)
  cv <- do.call(cv.lars, c(call, K = 4, plot.it = FALSE))
  c(case, list(cv = cbind(cv$cv, cv$cv.error)))
}

cases <- list()
for (method in c("lasso", "lar", "stagewise", "stepwise")) cases <- c(cases, list(
  path("diabetes", "y ~ .", method),
  path("mtcars", "mpg ~ wt + hp + qsec + drat + disp", method, standardize = FALSE),
  path("mtcars", "mpg ~ wt + hp + qsec + drat + disp - 1", method, intercept = FALSE),
  path("diabetes", "y ~ (age + bmi + tc + hdl + ltg + glu)^2", method, rows = 12)))
jsonlite::write_json(cases, "lars.json", digits = I(12), auto_unbox = TRUE, na = "null")
