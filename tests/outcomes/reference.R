# Writes mgus2.csv and reference.csv, so that the tests need no R: Rscript reference.R
# mgus2 is the Mayo Clinic cohort of Kyle et al. 2002, as distributed with R's survival package.
library(survival)
library(cmprsk)

d <- with(na.omit(mgus2[c("age", "sex", "hgb", "dxyr", "ptime", "pstat", "futime", "death")]), data.frame(
  age, male = as.integer(sex == "M"), hgb, era = ifelse(dxyr < 1984, "early", "late"),
  band = findInterval(age, c(65, 78)), futime, death,
  time = ifelse(pstat == 1, ptime, futime), cause = ifelse(pstat == 1, 1, 2 * death),
  entry = 12 * age, exit = 12 * age + futime
))
write.csv(d, "mgus2.csv", row.names = FALSE, quote = FALSE)
d$risk <- d$age - 3 * round(d$hgb)
out <- list()
fitted <- function(fit) c(coef(fit), sqrt(diag(vcov(fit))))
harrell <- function(formula, data = d, ...) {
  fit <- concordance(formula, data = data, reverse = TRUE, ...)
  c(fit$concordance, sqrt(fit$var))
}

# Delayed entry, with age in months as the time scale.
y <- with(d, Surv(entry, exit, death))
at <- summary(survfit(y ~ 1, conf.type = "log-log"), times = c(800, 900, 1000))
out$entry_curve <- c(at$surv, at$lower, at$upper)
fit <- coxph(y ~ male + hgb, d)
out$entry_cox <- fitted(fit)
out$entry_zph <- cox.zph(fit)$table["GLOBAL", "p"]
# survdiff takes no entry times. Its test is Mantel and Haenszel's, with a table for each time.
tables <- with(d, sapply(unique(exit[death == 1]), function(t) {
  table(factor(male, 0:1)[entry < t & exit >= t], factor(exit == t & death, c(F, T))[entry < t & exit >= t])
}, simplify = "array"))
out$entry_test <- mantelhaen.test(1.0 * tables[, , apply(tables, 3, sum) > 1], correct = FALSE)$statistic
out$entry_c <- harrell(y ~ hgb)
out$entry_strata_cox <- fitted(coxph(y ~ male + hgb + strata(era), d))
breslow <- coxph(y ~ hgb, d, ties = "breslow")
out$entry_baseline <- c(coef(breslow), summary(survfit(breslow, data.frame(hgb = 0)), times = c(800, 1000))$cumhaz)

# Strata.
y <- with(d, Surv(futime, death))
fit <- coxph(y ~ male + hgb + strata(era), d)
out$strata_cox <- fitted(fit)
out$strata_zph <- cox.zph(fit)$table["GLOBAL", "p"]
out$strata_test <- survdiff(y ~ band + strata(era), d)$chisq
out$strata_c <- harrell(y ~ risk + strata(era))[1]
out$uno_c <- harrell(y ~ risk, timewt = "n/G2", ymax = 119.5)[1]

# Progression, with death as the competing event.
fit <- survfit(Surv(time, factor(cause, 0:2)) ~ 1, d, conf.type = "log-log")
at <- summary(fit, times = c(60, 120, 240))
out$incidence <- c(at$pstate[, 2], at$lower[, 2], at$upper[, 2])
out$time_lost <- c(
  summary(fit, rmean = 120)$table[2, "rmean"],
  sqrt(sum(drop(residuals(fit, times = 120, type = "sojourn"))[, 2]^2))
)
out$gray <- with(d, cuminc(time, cause, band)$Tests[1, "stat"])
out$gray_strata <- with(d, cuminc(time, cause, band, era)$Tests[1, "stat"])
fit <- with(d, crr(time, cause, cbind(male, hgb, age), gtol = 1e-12))
out$fine_gray <- c(fit$coef, sqrt(diag(fit$var)))
curve <- predict(fit, rbind(c(1, 12, 60)))
out$fine_gray_incidence <- curve[findInterval(c(60, 120), curve[, 1]), 2]
out$cause_specific <- fitted(coxph(Surv(time, cause == 1) ~ male + hgb, d))
out$competing_c <- harrell(Surv(ifelse(cause == 2, 1e6, time), cause == 1) ~ risk)
# Weighted by the censoring curve, in which an event comes just before a censoring at its time.
followed <- survfit(Surv(time - 0.5 * (cause > 0), cause == 0) ~ 1, d)
G <- stepfun(followed$time, c(1, followed$surv))
w <- with(d, ifelse(time > 120, 1 / G(120), (cause > 0) / G(time - 0.5)))
case <- with(d, time <= 120 & cause == 1)
out$competing_brier <- mean(w * (case - d$age / 1000)^2)
right <- outer(d$risk, d$risk, ">") + outer(d$risk, d$risk, "==") / 2
out$competing_auc <- weighted.mean(right, outer(w * case, w * !case))
own <- 1 / G(d$time - 0.5)
later <- with(d, outer(time, time, "<") | (outer(time, time, "==") & outer(cause, cause != 1, "&")))
pairs <- own * (own * later + outer(own^0, own * (d$cause == 2)) * !later)
out$competing_uno_c <- weighted.mean(right, pairs * with(d, cause == 1 & time < 120))

# A yes/no outcome.
exact <- glm.control(epsilon = 1e-12)
out$logistic <- fitted(glm(death ~ male + hgb, binomial, d, control = exact))[c(2, 3, 5, 6)]
out$logistic_strata <- fitted(glm(death ~ male + hgb + era, binomial, d, control = exact))[c(2, 3, 6, 7)]
out$auc <- concordance(death ~ risk, d)$concordance
out$mantel_haenszel <- with(d, mantelhaen.test(band, death, era)$statistic)
out$rate <- prop.test(sum(1 - d$death), nrow(d), correct = FALSE)$conf.int

rows <- data.frame(name = rep(names(out), lengths(out)), value = signif(unlist(out), 10))
write.csv(rows, "reference.csv", row.names = FALSE, quote = FALSE)
