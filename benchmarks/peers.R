# Times one R peer on data that run.py has written. Usage: Rscript peers.R FOLDER PEER
arguments <- commandArgs(TRUE)
folder <- arguments[1]
suppressMessages({library(Matrix); library(glmnet); library(lars); library(leaps); library(pls)})
job <- jsonlite::fromJSON(file.path(folder, "job.json"))
read <- function(name, type = "double") {
  file <- file.path(folder, name)
  if (file.exists(file)) readBin(file, type, file.size(file) / if (type == "double") 8 else 4)
}
x <- if (job$sparse) {
  sparseMatrix(read("rows", "integer"), p = read("starts", "integer"), x = read("x"),
               dims = c(job$n, job$p), index1 = FALSE)
} else matrix(read("x"), job$n, dimnames = list(NULL, paste0("V", seq_len(job$p))))
y <- read("y")
weights <- read("weights")
lambda <- read("lambdas")
folds <- read("folds")
if (job$family == "multinomial") y <- factor(y)
if (arguments[2] %in% c("step", "lm", "glm", "pls", "model.matrix")) {
  d <- data.frame(y = y, x)
  for (j in seq_len(job$factors)) d[[j + 1]] <- factor(d[[j + 1]])
}
full <- function() if (job$family == "gaussian") lm(y ~ ., d) else glm(y ~ ., job$family, d)
penalized <- function(f, ...) {
  f(x, y, family = job$family, weights = weights, alpha = job$l1_ratio, lambda = lambda, ...)
}

run <- switch(arguments[2],
  glmnet = function() penalized(glmnet, relax = job$relax),
  cv.glmnet = function() penalized(cv.glmnet, foldid = folds, grouped = max(folds) < job$n / 3),
  lars = function() lars(x, y, use.Gram = job$n > job$p, max.steps = 1e5),
  cv.lars = function() cv.lars(x, y, plot.it = FALSE, use.Gram = job$n > job$p),
  lm = , glm = function() summary(full()),
  model.matrix = function() model.matrix(y ~ ., d),
  step = function() {
    if (job$direction == "backward") step(full(), direction = "backward", trace = 0)
    else step(update(full(), . ~ 1), formula(full()), direction = "forward", trace = 0)
  },
  leaps = function() summary(regsubsets(x, y, nvmax = job$p, really.big = TRUE, method = job$method)),
  pls = function() mvr(y ~ ., job$size, data = d, scale = TRUE, method = job$method)
)

# The best of as many runs as fit the time allowed; quick calls are timed in batches.
clock <- function(batch) {
  start <- Sys.time()
  for (i in seq_len(batch)) result <<- run()
  as.numeric(Sys.time() - start, units = "secs") / batch
}
result <- NULL
times <- clock(1)
batch <- max(1, floor(0.02 / times))
while (sum(times) * batch < job$seconds && length(times) < 15) times <- c(times, clock(batch))
if (arguments[2] == "glmnet") {
  b <- coef(result)
  if (is.list(b)) b <- do.call(rbind, b)[order(rep(seq_len(job$p + 1), length(b))), ]
  writeBin(as.vector(as.matrix(b)), file.path(folder, "coef"))
}
cat(min(times), "\n")
