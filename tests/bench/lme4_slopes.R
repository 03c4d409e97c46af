# Rscript lme4_slopes.R TRAIN.csv TEST.csv, for groups.lua. Both have the columns y, group and the inputs.
# Prints, for lme4 as it comes and for lme4 without its final check of the derivatives: the CPU seconds of one fit
# of random slopes, and its mean squared error on the test rows.
suppressMessages(library(lme4))

tables <- lapply(commandArgs(trailingOnly = TRUE), read.csv)
inputs <- paste(setdiff(names(tables[[1]]), c("y", "group")), collapse = " + ")
model <- as.formula(sprintf("y ~ %s + (%s | group)", inputs, inputs))

invisible(lmer(Reaction ~ Days + (Days | Subject), sleepstudy)) # loads lme4's code before the clock starts
for (control in list(lmerControl(), lmerControl(calc.derivs = FALSE))) {
  time <- system.time(fit <- lmer(model, tables[[1]], control = control))
  misses <- tables[[2]]$y - predict(fit, tables[[2]], allow.new.levels = TRUE)
  cat(time[["user.self"]] + time[["sys.self"]], format(mean(misses^2), digits = 15), "\n")
}
