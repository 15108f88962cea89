# Writes reference.json: what R answers on the course's data, for the tests to compare with.
# Run from this folder: Rscript reference.R   (needs MASS and jsonlite)
suppressMessages({library(MASS); library(jsonlite)})
invisible(Sys.setlocale("LC_COLLATE", "C"))  # sort factor levels as Python does
tight <- glm.control(epsilon = 1e-13, maxit = 200)
read <- function(name) read.csv(file.path("..", "..", "data", paste0(name, ".csv")), stringsAsFactors = TRUE)

# The exact likelihood-ratio root. MASS::confint interpolates, so it is good to about 1e-4 only.
profile_interval <- function(fit, term, level = 0.95) {
  X <- model.matrix(fit); j <- match(term, colnames(X))
  base <- if (is.null(fit$offset)) 0 else fit$offset
  excess <- function(b) {
    glm.fit(X[, -j, drop = FALSE], fit$y, offset = base + b * X[, j], family = poisson(), control = tight)$deviance -
      fit$deviance - qchisq(level, 1)
  }
  b <- coef(fit)[[j]]; se <- sqrt(vcov(fit)[j, j])
  c(uniroot(excess, c(b - 3 * se, b), extendInt = "downX", tol = 1e-12)$root,
    uniroot(excess, c(b, b + 3 * se), extendInt = "upX", tol = 1e-12)$root)
}

poisson_case <- function(formula, data, new) {
  fit <- glm(formula, poisson, data, control = tight); terms <- names(coef(fit))
  link <- predict(fit, new, se.fit = TRUE)
  list(r_formula = deparse1(formula), terms = terms, estimate = unname(coef(fit)),
       std_error = unname(sqrt(diag(vcov(fit)))), deviance = fit$deviance,
       pearson_dispersion = sum(residuals(fit, "pearson")^2) / fit$df.residual,
       wald_95 = unname(confint.default(fit)),
       profile_95 = unname(t(sapply(terms, profile_interval, fit = fit))),
       new = new, eta = unname(link$fit), eta_se = unname(link$se.fit))
}

# Cox-Reid adjusted alpha. edgeR::dispCoxReid gives the same to three digits or more.
adjusted_alpha <- function(formula, data) {
  adjusted_loglik <- function(alpha) {
    fit <- glm(formula, negative.binomial(1 / alpha), data, control = tight); mu <- fitted(fit)
    information <- crossprod(model.matrix(fit) * sqrt(mu / (1 + alpha * mu)))
    sum(dnbinom(fit$y, size = 1 / alpha, mu = mu, log = TRUE)) - log(det(information)) / 2
  }
  optimize(adjusted_loglik, c(0.01, 3), maximum = TRUE, tol = 1e-9)$maximum
}

# Maximum likelihood, with standard errors as glm.nb gives them (no n / (n - p) factor).
negbin_case <- function(formula, data) {
  fit <- glm.nb(formula, data, control = glm.control(epsilon = 1e-12, maxit = 200))
  list(r_formula = deparse1(formula), terms = names(coef(fit)), alpha = 1 / fit$theta,
       adjusted_alpha = adjusted_alpha(formula, data), loglik = fit$twologlik / 2, aic = fit$aic,
       estimate = unname(coef(fit)), std_error = unname(sqrt(diag(vcov(fit)))))
}

nminer <- read("nminer"); fit <- glm(Minerab ~ Eucs, poisson, nminer, control = tight)
link <- predict(fit, se.fit = TRUE)
augmented <- data.frame(eta = link$fit, eta_se = link$se.fit, resid = residuals(fit), hat = hatvalues(fit),
                        sigma = influence(fit)$sigma, cooks_d = cooks.distance(fit), std_resid = rstandard(fit))

set.seed(24601)
rows <- t(replicate(100, sample.int(31, 31, replace = TRUE)))
resampled <- t(apply(rows, 1, function(i) {
  profile_interval(glm(Minerab ~ Eucs, poisson, nminer[i, ], control = tight), "Eucs")
}))

write_json(digits = 10, auto_unbox = TRUE, dataframe = "columns", path = "reference.json", list(
  made_with = R.version.string,
  poisson = list(
    nminer = poisson_case(Minerab ~ Eucs, nminer, data.frame(Eucs = c(0, 15, 30))),
    van_drivers = poisson_case(VanKilled ~ time, read("van_drivers"), data.frame(time = c(1975, 1985))),
    insurance = poisson_case(Claims ~ Age + offset(log(Holders)), read("insurance"),
                             data.frame(Age = c("<25", ">35"), Holders = c(100, 2500))),
    warpbreaks = poisson_case(breaks ~ wool + tension, read("warpbreaks"),
                              data.frame(wool = c("A", "B"), tension = c("L", "H")))),
  negbin = list(nminer = negbin_case(Minerab ~ Eucs, nminer),
                warpbreaks = negbin_case(breaks ~ wool + tension, read("warpbreaks"))),
  nminer_augmented = augmented,
  nminer_resamples = list(rows_from_0 = rows - 1L, eucs_profile_95 = resampled)))
