# Prints the seconds that R takes for one dataset's 500 refits: with glm, then with a warm glm.fit.
x1 <- rnorm(199, 5, 1)
x2 <- rnorm(199, 2, 0.5)
fit <- glm(rpois(199, exp(1 + 0.25 * x1 + 0.5 * x2)) ~ x1 + x2, family = poisson)
mu <- fitted(fit)
X <- model.matrix(fit)
seconds <- function(refit) min(replicate(3, system.time(for (i in 1:500) refit(rpois(199, mu)))[["elapsed"]]))
cat(seconds(function(y) glm(y ~ x1 + x2, family = poisson)),
    seconds(function(y) glm.fit(X, y, start = coef(fit), family = poisson())))
