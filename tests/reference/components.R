# Writes components.json: R's pls on the bundled data. Run it from this folder.
suppressMessages(library(pls))

path <- function(data, formula, method, size, rows = NULL, standardize = TRUE, intercept = TRUE) {
  d <- read.csv(sprintf("../../rselect/datasets/%s.csv", data))
  d <- d[if (is.null(rows)) TRUE else seq_len(rows), ]
  set.seed(7)
  folds <- split(seq_len(nrow(d)), sample(rep(1:4, length = nrow(d))))
  fit <- (if (method == "pcr") pcr else plsr)(
    as.formula(formula), data = d, ncomp = size, scale = standardize, center = intercept,
    validation = "CV", segments = unname(folds))
  list(data = data, formula = paste(formula, if (!intercept) "- 1"), method = method,
       rows = nrow(d), standardize = standardize, size = size,
       slopes = t(matrix(fit$coefficients, ncol = size) / if (standardize) fit$scale else 1),
       rss = unname(colSums(fit$residuals[, 1, ]^2)),
       x_ratio = unname(cumsum(fit$Xvar) / fit$Xtotvar), cv = c(fit$validation$PRESS) / nrow(d))
}

cars <- "mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb"
cases <- list()
for (method in c("pcr", "pls")) cases <- c(cases, list(
  path("mtcars", cars, method, 10),
  path("mtcars", cars, method, 10, standardize = FALSE),
  path("mtcars", cars, method, 6, intercept = FALSE),
  path("diabetes", "y ~ (age + bmi + tc + hdl + ltg + glu)^2", method, 8, rows = 16)))
jsonlite::write_json(cases, "components.json", digits = I(12), auto_unbox = TRUE)
