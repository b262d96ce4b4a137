# Writes gbsg.csv and reference.csv, so that the tests need no R: Rscript reference.R
# As in McLernon et al. 2023, a Cox model of the Rotterdam cohort (Foekens et al. 2000) is validated
# at five years on the GBSG cohort (Schumacher et al. 1994). R's survival package distributes both.
library(survival)
library(rms)
library(riskRegression)

# riskRegression changes the table that it is given, so it gets copies.
horizon <- 5 * 365.25
described <- function(d, size) data.frame(
  size, grade3 = d$grade == 3, nodes = log1p(d$nodes), pgr = log1p(d$pgr), age = d$age
)
rott <- with(rotterdam, cbind(
  described(rotterdam, size), time = ifelse(recur == 1, rtime, dtime), event = pmax(recur, death)
))
d <- cbind(
  described(gbsg, cut(gbsg$size, c(0, 20, 50, Inf), levels(rott$size))),
  time = gbsg$rfstime, event = gbsg$status
)
fit <- coxph(Surv(time, event) ~ size + grade3 + nodes + pgr + age, rott, x = TRUE)
d$chance <- signif(drop(predictRisk(fit, d[TRUE, ], horizon)), 8)
d$simple <- round(as.integer(d$size) + d$grade3 + d$nodes, 4)
# No column tells death from recurrence here, so every third event stands in for a competing one.
d$cause <- d$event * (1 + (seq_len(nrow(d)) %% 3 == 0))
d$early <- as.integer(d$event == 1 & d$time <= 730)
write.csv(
  d[c("time", "cause", "early", "chance", "simple")],
  "gbsg.csv", row.names = FALSE, quote = FALSE
)
d <- transform(d, risk = log(-log(1 - chance)), odds = qlogis(chance))

out <- list()
z <- qnorm(0.975)
wald <- function(value, error) value + c(0, -z, z) * error
thresholds <- c(0.3, 0.4, 0.5, 0.6)
observed <- function(data, status) {
  at <- summary(survfit(Surv(time, status) ~ 1, cbind(data, status), conf.type = "log-log"), times = horizon)
  if (is.null(at$pstate)) 1 - c(at$surv, at$upper, at$lower) else c(at$pstate[2], at$lower[2], at$upper[2])
}
benefit <- function(share) sapply(thresholds, function(t) {
  treated <- d$chance >= t
  mean(treated) * (share(treated) - (1 - share(treated)) * t / (1 - t))
})
scored <- function(formula, ...) {
  Score(list(ours = d$chance), formula, d[TRUE, ], summary = "ipa", conservative = TRUE, ...)
}
grid <- data.frame(odds = qlogis(seq(quantile(d$chance, 0.01), quantile(d$chance, 0.99), length = 25)))
knots <- quantile(d$odds, c(0.1, 0.5, 0.9))
smooth <- function(case, weight) {
  fit <- glm(case ~ rcs(odds, knots), quasibinomial, d, weight, weight > 0, control = list(epsilon = 1e-12))
  x <- cbind(1, rcs(grid$odds, knots))[c(1, 13, 25), ]
  error <- sqrt(rowSums(x %*% sandwich::sandwich(fit) * x))
  plogis(drop(x %*% coef(fit)) + outer(error, c(0, -z, z)))
}

# Recurrence or death.
out$slope <- with(coxph(Surv(time, event & time <= horizon) ~ risk, d), wald(coefficients, sqrt(var[1])))
out$ratio <- observed(d, d$event) / mean(d$chance)
score <- scored(Hist(time, event) ~ 1, times = horizon)
out$brier <- c(score$Brier$score$Brier[2], score$Brier$score$IPA[2])
out$auc <- score$AUC$score$AUC
out$benefit <- benefit(function(rows) observed(d[rows, ], d$event[rows])[1])
both <- concordance(
  coxph(Surv(time, event) ~ risk, d), coxph(Surv(time, event) ~ simple, d)
)
out$c <- coef(both)[1]
out$difference <- wald(-diff(coef(both)), sqrt(drop(c(1, -1) %*% vcov(both) %*% c(1, -1))))
out$uno_c <- concordance(Surv(time, event) ~ risk, d, reverse = TRUE, timewt = "n/G2", ymax = horizon)$concordance
followed <- survfit(Surv(time - 0.5 * event, 1 - event) ~ 1, d)
G <- stepfun(followed$time, c(1, followed$surv))
weight <- with(d, ifelse(time > horizon, 1 / G(horizon), event / G(time - 0.5)))
out$curve <- smooth(d$event == 1 & d$time <= horizon, weight)
# McLernon's own curve is a Cox model on the spline, which ours should stay close to.
cox <- cph(Surv(time, event & time <= horizon) ~ rcs(risk, 3), d, x = TRUE, y = TRUE, surv = TRUE)
out$cox_curve <- 1 - survest(cox, data.frame(risk = log(-log(1 - plogis(grid$odds)))), times = horizon)$surv
set.seed(1)
out$scaled_error <- sd(replicate(1000, {
  again <- d[sample(nrow(d), replace = TRUE), ]
  Score(list(again$chance), Hist(time, event) ~ 1, again, times = horizon, metrics = "brier",
        summary = "ipa", se.fit = FALSE, contrasts = FALSE)$Brier$score$IPA[2]
}))

# With competing events.
gray <- with(d, cmprsk::crr(time, ifelse(time <= horizon, cause, 0), risk, gtol = 1e-12))
out$competing_slope <- wald(gray$coef, sqrt(gray$var[1]))
out$competing_ratio <- observed(d, factor(d$cause, 0:2)) / mean(d$chance)
score <- scored(Hist(time, cause) ~ 1, times = horizon, cause = 1)
out$competing_brier <- c(score$Brier$score$Brier[2], score$Brier$score$IPA[2])
out$competing_auc <- score$AUC$score$AUC
out$competing_benefit <- benefit(function(rows) observed(d[rows, ], factor(d$cause[rows], 0:2))[1])
out$competing_curve <- smooth(d$cause == 1 & d$time <= horizon, weight)

# A yes/no outcome: an event within two years.
logistic <- glm(early ~ odds, binomial, d, control = list(epsilon = 1e-12))
out$response_slope <- wald(coef(logistic)[2], sqrt(vcov(logistic)[2, 2]))
share <- prop.test(sum(d$early), nrow(d), correct = FALSE)
out$response_ratio <- c(share$estimate, share$conf.int) / mean(d$chance)
score <- scored(early ~ 1)
out$response_brier <- c(score$Brier$score$Brier[2], score$Brier$score$IPA[2])
out$response_auc <- score$AUC$score$AUC
out$response_benefit <- benefit(function(rows) mean(d$early[rows]))
out$response_curve <- smooth(d$early, rep(1, nrow(d)))

rows <- data.frame(name = rep(names(out), lengths(out)), value = signif(unlist(out), 10))
write.csv(rows, "reference.csv", row.names = FALSE, quote = FALSE)
