# Writes selection.json. Run it from this folder.
# selection_random.json comes from: python tests/differential/selection.py 28 FILE
hard <- function(formula, data, rtol) {
  fit <- lm(as.formula(formula), data)
  list(formula = formula, data = as.list(data), coef = unname(coef(fit)),
       se = unname(coef(summary(fit))[, 2]), rtol = rtol)
}
set.seed(1)
curve <- data.frame(x = 1:40, year = 1951:1990, y = round(sin(1:40 / 6) + rnorm(40, sd = .1), 3))

pima <- glm(type ~ ., binomial, MASS::Pima.tr, control = list(epsilon = 1e-14))
p <- list(wald = unname(coef(summary(pima))[-1, 4]), lrt = drop1(pima, test = "LRT")[-1, 5])
methods <- c("bonferroni", "holm", "BH", "none")

leaps <- sapply(c("exhaustive", "forward", "backward"), function(method) {
  s <- summary(leaps::regsubsets(Salary ~ ., ISLR2::Hitters, nvmax = 19, method = method))
  list(deviance = s$rss, cp = s$cp, adj_r2 = s$adjr2, leaps_bic = s$bic)
}, simplify = FALSE)

origin <- summary(lm(mpg ~ wt + hp - 1, mtcars))
tails <- expand.grid(statistic = c(3, 900, 2000, 1e5), df = c(1, 2, 7, 40), residual_df = c(300, 5000))

jsonlite::write_json(list(
  hard = list(
    longley = hard("Employed ~ .", longley, 1e-10),
    raw_powers = hard("y ~ poly(x, 8, raw = TRUE)", curve, 1e-8),
    years = hard("y ~ year + I(year^2) + I(year^3) + I(year^4)", curve, 1e-6)
  ),
  no_intercept = c(origin$sigma, origin$r.squared, origin$adj.r.squared, origin$fstatistic[[1]]),
  pima_rows = nrow(MASS::Pima.tr),
  adjusted = lapply(p, function(p) sapply(methods, function(m) p.adjust(p, m), simplify = FALSE)),
  leaps = leaps,
  tails = with(tails, c(as.list(tails), list(
    f = pf(statistic, df, residual_df, lower.tail = FALSE, log.p = TRUE),
    chi2 = pchisq(statistic, df, lower.tail = FALSE, log.p = TRUE)
  )))
), "selection.json", digits = I(15), auto_unbox = TRUE, na = "null")
