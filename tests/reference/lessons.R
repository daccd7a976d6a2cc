# R's results for the lesson on baseball salaries:  Rscript tests/reference/lessons.R
suppressMessages({library(leaps); library(glmnet); library(pls)})
tight <- list(thresh = 1e-24, maxit = 1e8)
hitters <- na.omit(ISLR2::Hitters)
x <- model.matrix(Salary ~ ., hitters)[, -1]
y <- hitters$Salary

best <- summary(regsubsets(Salary ~ ., hitters, nvmax = 19))
sizes <- list(bic = which.min(best$bic), cp = which.min(best$cp), adj_r2 = which.max(best$adjr2))

set.seed(1)
heads <- sample(c(TRUE, FALSE), nrow(hitters), replace = TRUE)
search <- regsubsets(Salary ~ ., hitters[heads, ], nvmax = 19)
validation <- sapply(1:19, function(size) {
  b <- coef(search, size)
  mean((y[!heads] - b[1] - x[!heads, names(b)[-1], drop = FALSE] %*% b[-1])^2)
})

set.seed(1)
train <- sample(nrow(x), nrow(x) / 2)
test_error <- function(predicted) mean((y[-train] - drop(predicted))^2)
draw_folds <- function() { set.seed(1); sample(rep(1:10, length = length(train))) }

penalized <- function(alpha) {
  grid <- glmnet(x[train, ], y[train], alpha = alpha, control = tight)$lambda
  cv <- cv.glmnet(x[train, ], y[train], alpha = alpha, lambda = grid, foldid = draw_folds(), control = tight)
  list(lambda = cv$lambda.min, mse = test_error(predict(cv, x[-train, ], s = "lambda.min")))
}
components <- function(method) {
  fit <- method(Salary ~ ., data = hitters[train, ], scale = TRUE, validation = "CV",
                segments = unname(split(seq_along(train), draw_folds())))
  size <- which.min(fit$validation$PRESS)
  list(size = size, mse = test_error(predict(fit, hitters[-train, ], ncomp = size)))
}

jsonlite::write_json(
  list(sizes = sizes, validation = validation, ridge = penalized(0), lasso = penalized(1),
       pcr = components(pcr), pls = components(plsr),
       lm = list(mse = test_error(predict(lm(Salary ~ ., hitters[train, ]), hitters[-train, ])))),
  "tests/reference/lessons.json", auto_unbox = TRUE, digits = I(12), pretty = TRUE)
