# Writes formula.json: random formulas on random data, with the model matrices that R gives.
#
#   Rscript formula.R [number of random cases] [seed] [output file]
#
# A matrix is stored as its names, its rows, and each column's inner product with sin(1:n).
suppressMessages(library(splines))
invisible(Sys.setlocale("LC_CTYPE", "C.UTF-8"))
icuSetCollate(locale = "en_US")
options(warn = -1, useFancyQuotes = FALSE)
args <- commandArgs(trailingOnly = TRUE)
n_cases <- if (length(args) > 0) as.integer(args[1]) else 250
set.seed(if (length(args) > 1) as.integer(args[2]) else 1)
output <- if (length(args) > 2) args[3] else "formula.json"

pick <- function(...) { items <- c(...); items[sample.int(length(items), 1)] }
WORDS <- c("a", "B", "b2", "b10", "\u00c9vian", "eve", "Zug", "_x", "<25", ">35", "25-29", "+", "-",
           "n/a", "New York", "Newark", "\u00f8l", "os", "Stra\u00dfe", "Strasse", "$5", "(none)", "a.b")

random_data <- function(n) {
  holes <- function(v) replace(v, sample(n, sample(0:2, 1, prob = c(.7, .2, .1))), NA)
  words <- function(k) sample(rep_len(sample(WORDS, k), n))
  data.frame(
    y = holes(round(rnorm(n, 20, 3), 2)), x = round(runif(n, 1, 10), 2), z = holes(round(rnorm(n), 3)),
    k = holes(sample(1:4, n, TRUE)), big = sample(c(100000L, 60000L, 7L), n, TRUE),
    Solar.R = holes(round(runif(n, 5, 300))), `lot size` = round(runif(n, 1, 4), 1),
    log = round(rexp(n) + .01, 2), a = holes(words(3)), `my town` = words(2),
    g = holes(sample(rep_len(c("p", "q", "r"), n))), L = holes(runif(n) > .5),
    f = factor(holes(sample(c("w", "u", "v"), n, TRUE)), c("w", "unused", "u", "v")),
    o = ordered(sample(c("lo", "mid", "hi"), n, TRUE), c("lo", "mid", "hi")),
    day = as.Date("2020-01-01") + sample(0:900, n), check.names = FALSE)
}

column <- function() pick("x", "z", "k", "Solar.R", "`lot size`", "log")
constant <- function() pick("2", "3", "0.5", ".25", "1e2", "10", "1e-3", "2L", "pi", "1.50", "100000")

arithmetic <- function(depth) {
  if (depth == 0) return(column())
  inner <- function() arithmetic(sample(depth, 1) - 1)
  switch(sample(9, 1),
    paste(inner(), pick("+", "-", "*", "/"), inner()),
    paste0(inner(), pick("+", "-", "*", "/"), constant()),
    paste0(pick("", "-"), "(", inner(), ")", pick("^2", "**2", "^3", "")),
    paste0(pick("-", "2^-"), column()),
    paste0(column(), pick("%%2", " %/% 3", "%%-3", "^2", "^-1")),
    sprintf(pick("abs(%s)", "sin(%s)", "tanh(%s)", "atan(%s)", "sqrt(abs(%s))", "log1p(abs(%s))"), inner()),
    sprintf(pick("round(%s)", "round(%s, 1)", "round(%s,-1)", "signif(%s, 2)", "floor(%s)", "ceiling(%s)",
                 "sign(%s)", "log(%s)", "log(%s, 2)", "log(base=3, %s)", "pnorm(%s)", "as.integer(%s)"), column()),
    sprintf("%s(%s, %s)", pick("pmin", "pmax"), inner(), pick(constant(), column())),
    sprintf("ifelse(%s, %s, %s)", condition(depth - 1), inner(), constant()))
}

condition <- function(depth) {
  if (depth == 0) return(pick("L", "!L", "x > 5", "z<=0", "k == 2", "k != 3", "g == 'p'", 'f != "u"', "o >= 'mid'",
    "g %in% c('p', 'r')", "k %in% 2:3", "is.na(z)", "!k %in% c(1, 4)", "g < 'q'", "day > '2021-01-01'"))
  paste(condition(depth - 1), pick("&", "|"), condition(0))
}

# Variables that R recomputes on new data, where rselect keeps the training values.
RECOMPUTED <- c("I(x - mean(x))", "I(z/sd(z, na.rm = TRUE))", "I(x > median(x))", "I(log/max(log))",
  "cut(x, 3)", "cut(x, quantile(x), include.lowest = TRUE)", "as.numeric(f)", "as.numeric(factor(a))",
  "I(scale(x)^2)", "poly(x, 3)[, 2]", "I(x/IQR(x) + mad(x) - mean(x, trim = .1))", "I(x - quantile(x)[2])")

variable <- function() switch(sample(7, 1, prob = c(5, 5, 3, 1, 2, 3, 1)),
  pick(column(), "day", "big"),
  pick("a", "`my town`", "g", "L", "f", "o"),
  sprintf("I(%s)", arithmetic(sample(3, 1))),
  sprintf("I(%s)", condition(sample(0:2, 1))),
  pick("poly(x, 2)", "poly(log,degree=3)", "poly(z, 2, raw=TRUE)", "poly(x, 1)", "poly(x, log, degree = 2)",
    "scale(z)", "scale(x, scale = FALSE)", "scale(x, F)", "scale(x, 5, 2)", "ns(x, 3)", "ns(z, df = 2)", "ns(x)",
    "splines::ns(x, knots = c(4, 6))", "bs(x, df=5)", "bs(z, degree = 1, df = 3)", "bs(x, knots = 5, degree = 2)",
    "bs(x, 5, intercept = TRUE)", "ns(x, 3, Boundary.knots = c(2, 9))", "ns(k, 3)", "bs(k, 6)", "cbind(x, z)", "cbind(u = x, x^2)"),
  pick("factor(k)", "as.factor(big)", "ordered(k)", "factor(k, levels = c(3, 1, 2))", "factor(L)", "factor(k/4)",
    "factor(g, labels = c('A', 'B', 'C'))", "factor(o, ordered = FALSE)", "relevel(f, 'v')", "factor(a)",
    "relevel(factor(g), ref = 2)", "interaction(g, L)", "interaction(f, `my town`, sep = '_', drop = TRUE)",
    "cut(x, c(0, 3.14159, 6, 10))", "cut(z, c(-Inf, 0, Inf))", "cut(x, seq(0, 12, by = 4), right = FALSE)",
    "cut(Solar.R, c(0, 100, 1e4), labels = c('dim', 'bright'))", "cut(k, 1:4, include.lowest = TRUE)",
    "ifelse(x > 5, 'hi', 'Lo')", "C(f, contr.treatment)", "C(factor(g), contr.sum)", "C(o, helmert)",
    "(x > 4)", "factor(g, exclude = 'q')", "as.character(k)", "addNA(g, ifany = TRUE)"),
  pick(RECOMPUTED))

random_terms <- function(pool, depth) {
  if (depth == 0) return(pick(pool))
  inner <- function() random_terms(pool, sample(depth, 1) - 1)
  switch(sample(4, 1, prob = c(4, 3, 3, 1)),
    paste(inner(), pick("+", "+", "+", "-"), inner()),
    paste0(inner(), pick(":", " * ", "/", " %in% "), inner()),
    sprintf("(%s + %s)%s(%s)", inner(), inner(), pick(":", "*", "/", " %in% ", " - "), inner()),
    sprintf("(%s + %s + %s)^%d", inner(), inner(), pick(pool), sample(2:3, 1)))
}

random_formula <- function() {
  pool <- replicate(sample(2:5, 1), variable())
  paste0(pick(rep("y", 6), "log(y)", "y/x", "scale(y)", "I(y - z)", "y^2"), " ~ ",
    pick(rep("", 14), "0 + ", "-1 + ", "1 + ", ". - a + "), random_terms(pool, sample(3, 1)),
    pick(rep("", 14), " - 1", " + 0", " + offset(log(x))", " + offset(z) + offset(k)", " + ."))
}

WRITTEN <- c("y ~ 1", "y ~ 0", "y ~ x - x", "y ~ -1 + x + 1", "y ~ x - 0", "y ~ x - (1)", "y ~ x - (z - 1)",
  "y ~ (x - x) * z + k", "y ~ x + x:y", "y ~ g:L", "y ~ 0 + g:L", "y ~ 0 + x:g + f", "y ~ x:z:g + x:z:f + z:g", "y ~ x^2",
  "y ~ factor(g, exclude = NULL)", "y ~ (x + z + 1)^2", "y ~ x > 5", "y ~ !L", "y ~ I(big * 1.0 * big)", "y ~ .:x - a:x", "y ~ x + NULL",
  "y ~ x - offset(z)", "y ~ `x` + base::log(`x`)", "y ~ I(x*1e5) + I(x*123456.7) + I(x*1e-4) + I(x*0x10)",
  "y ~ I(g == 'it\\'s \"p\"' | L)", "y ~ x + # a comment\n z", "y ~ I(2^-x^.5)", "y ~ I(L + L)", "y ~ xor(L, x > 5)",
  "y ~ factor(day > as.Date('2021-01-01'))", "y ~ cut(x, 3, labels = FALSE)", "y ~ toupper(g)", "y ~ factor(k, labels = 'L')",
  "y ~ cut(x, c(0, 5.001, 5.002, 10), ordered_result = TRUE)", "y ~ ordered(round(x))", "y ~ I(k == '2')",
  "y ~ pmax(z, 0, na.rm = TRUE)", "y ~ ifelse(x > 3, z, NA)", "y ~ interaction(g, o, lex.order = TRUE)",
  "y ~ factorial(k) + lgamma(x) + plogis(z) + atan2(x, z)", "y ~ I(x/sum(x) + length(x) - min(x, 0) + var(x))")

probe <- function(x) I(unname(drop(crossprod(as.matrix(x), sin(seq_len(NROW(x)))))))

answer <- function(text, data, number) {
  frame <- model.frame(as.formula(text), data, drop.unused.levels = TRUE)
  terms <- attr(frame, "terms")
  x <- model.matrix(terms, frame)
  stopifnot(nrow(x) > 5, ncol(x) <= 40, all(is.finite(x)))
  case <- list(formula = text, data = number, names = I(as.character(colnames(x))), terms = I(labels(terms)),
    assign = I(attr(x, "assign")), dropped = I(as.integer(attr(frame, "na.action")) - 1), x = probe(x),
    y = probe(model.response(frame)))
  if (!is.null(model.offset(frame))) case$offset <- probe(model.offset(frame))
  if (text %in% WRITTEN || any(sapply(c(RECOMPUTED, "exclude"), grepl, text, fixed = TRUE))) return(case)
  try(silent = TRUE, {
    terms <- delete.response(terms)
    new <- model.frame(terms, NEW[[number + 1]], na.action = na.pass, xlev = .getXlevels(terms, frame))
    new_x <- model.matrix(terms, new, contrasts.arg = attr(x, "contrasts"))
    stopifnot(!any(is.infinite(new_x)))
    complete <- complete.cases(new_x)
    case$new <- list(incomplete = I(unname(which(!complete)) - 1), x = probe(new_x[complete, , drop = FALSE]))
  })
  case
}

WHOLE <- replicate(max(3, n_cases %/% 50), random_data(52), simplify = FALSE)
TRAIN <- lapply(WHOLE, head, 40)
NEW <- lapply(WHOLE, tail, 12)
cases <- lapply(WRITTEN, answer, TRAIN[[1]], 0)
while (length(cases) < length(WRITTEN) + n_cases) {
  number <- sample(length(TRAIN), 1)
  # R's own warnings that its answer is not to be trusted.
  doubts <- "all interior knots|should no longer happen|contrasts dropped"
  degenerate <- function(w) if (grepl(doubts, w$message)) stop(w$message)
  case <- tryCatch(error = function(e) NULL,
    withCallingHandlers(answer(random_formula(), TRAIN[[number]], number - 1), warning = degenerate))
  if (!is.null(case)) cases[[length(cases) + 1]] <- case
}

letters_used <- c(intToUtf8(32:126, TRUE), strsplit("\u00e9\u00e8\u00c9\u00ea\u00f1\u00e7\u00fc\u00df\u00f8\u00e6\u0142\u20ac\u00a3\u2265\u2013\u00b0\u03b1\u0416", "")[[1]])
sorted <- sort(unique(c(WORDS, replicate(n_cases, paste(sample(letters_used, sample(3, 1), TRUE), collapse = "")),
  replicate(n_cases, paste(sample(c("e", "E", "\u00e9", "\u00e8", "\u00c9", "s", "\u00df", " "), 3, TRUE), collapse = "")))))
json <- function(x) jsonlite::toJSON(x, auto_unbox = TRUE, digits = I(12), na = "null", dataframe = "columns")
writeLines(c(sprintf('{"sorted": %s,\n"data": %s,\n"cases": [', json(sorted), json(WHOLE)),
  paste(sapply(cases, json), collapse = ",\n"), "]}"), output, useBytes = TRUE)
