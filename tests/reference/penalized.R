# Writes penalized.json: glmnet, lm.ridge and sample on the bundled data. Run it from this folder.
suppressMessages({library(glmnet); library(MASS)})
tight <- list(thresh = 1e-22, maxit = 1e8)
read <- function(name) read.csv(sprintf("../../rselect/datasets/%s.csv", sub("pima", "pima_train", name)),
                                stringsAsFactors = TRUE)
matrices <- function(data, formula) {
  frame <- model.frame(as.formula(formula), read(data))
  list(x = model.matrix(terms(frame), frame)[, -1], y = model.response(frame),
       offset = model.offset(frame))
}
by_row <- function(b) {
  if (is.list(b)) b <- do.call(rbind, b)[order(rep(seq_len(nrow(b[[1]])), length(b))), , drop = FALSE]
  unname(t(as.matrix(b)))
}

# `options` are ours, and `...` the same in glmnet's words.
path <- function(data, formula, options, metrics = "deviance", sparse = FALSE, ...) {
  m <- matrices(data, formula)
  x <- if (sparse) Matrix::Matrix(m$x, sparse = TRUE) else m$x
  grid <- glmnet(x, m$y, offset = m$offset, control = tight, ...)$lambda
  lambda <- grid[round(length(grid) * c(.1, .25, .4, .55, .7))]
  fit <- glmnet(x, m$y, offset = m$offset, lambda = lambda, control = tight, ...)
  cv <- lapply(setNames(nm = metrics), function(metric) {
    set.seed(11)
    r <- cv.glmnet(x, m$y, offset = m$offset, lambda = lambda, nfolds = 4, control = tight,
                   type.measure = sub("misclassification", "class", metric), ...)
    list(mean = r$cvm, se = r$cvsd, min = r$lambda.min, one_se = r$lambda.1se)
  })
  list(data = data, formula = formula, options = options, sparse = sparse, grid = grid[1:6],
       length = length(grid), lambdas = lambda, coef = by_row(coef(fit)), dev_ratio = fit$dev.ratio, cv = cv)
}
paths <- list(
  path("housing", "price ~ . - tax", list(l1_ratio = 1), c("mse", "mae")),
  path("housing", "price ~ . - tax", list(l1_ratio = 0), alpha = 0),
  path("housing", "price ~ .", list(l1_ratio = .3, standardize = FALSE), alpha = .3, standardize = FALSE),
  path("housing", "price ~ zn + chas + factor(rad)", list(l1_ratio = 1), sparse = TRUE),
  path("diabetes", "y ~ .", list(l1_ratio = .7), alpha = .7),
  path("mtcars", "mpg ~ wt + hp + qsec + drat", list(l1_ratio = .5, weights = "carb"),
       alpha = .5, weights = read("mtcars")$carb),
  path("mtcars", "mpg ~ wt + hp + qsec + drat", list(l1_ratio = 0, keep = I("wt"), penalty_factor = list(hp = 4)),
       alpha = 0, penalty.factor = c(0, 4, 1, 1)),
  path("mtcars", "mpg ~ wt + hp + qsec + drat", list(l1_ratio = 1, lower = -2, upper = list(qsec = .1)),
       lower.limits = -2, upper.limits = c(Inf, Inf, .1, Inf)),
  path("pima", "type ~ .", list(l1_ratio = 1, family = "binomial"),
       c("deviance", "misclassification", "auc"), family = "binomial"),
  path("pima", "type ~ .", list(l1_ratio = .5, family = "binomial"), sparse = TRUE, family = "binomial", alpha = .5),
  path("pima", "type ~ glu + bp + bmi + age", list(l1_ratio = 0, family = "binomial", keep = I("glu")),
       family = "binomial", alpha = 0, penalty.factor = c(0, 1, 1, 1)),
  path("pima", "npreg ~ glu + bp + bmi + type + offset(log(age))", list(l1_ratio = 1, family = "poisson"),
       c("deviance", "mse"), family = "poisson"),
  path("pima", "cut(age, c(0, 24, 35, 99)) ~ glu + bp + bmi + npreg", list(l1_ratio = .8, family = "multinomial"),
       c("deviance", "misclassification"), family = "multinomial", alpha = .8))

relaxed <- function(data, formula, family) {
  m <- matrices(data, formula)
  lambda <- glmnet(m$x, m$y, family)$lambda[c(3, 8, 14, 22, 30)]
  set.seed(5)
  cv <- cv.glmnet(m$x, m$y, family = family, lambda = lambda, relax = TRUE, nfolds = 4, control = tight)
  list(data = data, formula = formula, family = family, lambdas = lambda,
       half = by_row(coef(cv$glmnet.fit, s = lambda, gamma = .5)),
       mean = unname(unlist(lapply(cv$relaxed$statlist, `[[`, "cvm"))),
       min = c(cv$relaxed$lambda.min, cv$relaxed$gamma.min),
       one_se = c(cv$relaxed$lambda.1se, cv$relaxed$gamma.1se))
}

draw <- function(n, size, replace, seed) {
  set.seed(seed)
  list(n = n, size = size, replace = replace, seed = seed, drawn = I(sample(n, size, replace)))
}
set.seed(3)
folds <- replicate(2, sample(rep(1:5, length = 32)))

jsonlite::write_json(list(
  paths = paths,
  relaxed = list(relaxed("housing", "price ~ .", "gaussian"), relaxed("pima", "type ~ .", "binomial")),
  lm_ridge = unname(coef(lm.ridge(price ~ ., read("housing"), lambda = c(300, 5, 0)))),
  samples = list(draw(10, 10, FALSE, 1), draw(65536, 6, TRUE, -7), draw(70000, 6, FALSE, 2147483647),
                 draw(2e7, 6, FALSE, 0), draw(5e9, 4, TRUE, 9), draw(1, 1, FALSE, 4)),
  folds = t(folds)
), "penalized.json", auto_unbox = TRUE, digits = I(11))
