# Writes the CSV files in this folder from R's packages:  Rscript rselect/datasets/export.R
folder <- dirname(sub("--file=", "", grep("--file=", commandArgs(), value = TRUE)))

export <- function(frame, name, index = NULL) {
  if (!is.null(index)) frame <- cbind(setNames(data.frame(rownames(frame)), index), frame)
  write.csv(frame, file.path(folder, paste0(name, ".csv")), row.names = FALSE, quote = FALSE)
}

housing <- ISLR2::Boston
names(housing)[names(housing) == "medv"] <- "price"
export(housing, "housing")

data(diabetes, package = "lars")
export(data.frame(y = diabetes$y, unclass(diabetes$x)), "diabetes")

export(ISLR2::Hitters, "hitters", index = "player")
export(datasets::mtcars, "mtcars", index = "model")
export(MASS::Pima.tr, "pima_train")
export(MASS::Pima.te, "pima_test")
