# Times R calls for interfaces.py. Usage: Rscript interfaces.R JOB.json
# The job has `setup`, code that is run once, and `calls`; a line of seconds is printed for each.
suppressMessages({library(glmnet); library(lars); library(leaps); library(pls)})
job <- jsonlite::fromJSON(commandArgs(TRUE)[1])
invisible(eval(parse(text = job$setup)))

clock <- function(call, batch) {
  start <- Sys.time()
  for (i in seq_len(batch)) eval(call, globalenv())
  as.numeric(Sys.time() - start, units = "secs") / batch
}

# The best of as many runs as fit the time allowed; quick calls are timed in batches.
for (text in job$calls) {
  call <- parse(text = text)
  times <- clock(call, 1)
  batch <- max(1, floor(0.01 / times))
  while (sum(times) * batch < job$seconds && length(times) < 15) times <- c(times, clock(call, batch))
  cat(min(times), "\n")
}
