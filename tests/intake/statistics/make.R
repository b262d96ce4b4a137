# Writes the files beside it from the invented patients of clean.csv. Run it in this folder.
library(haven)
library(survival)
clean <- read.csv("../cases/clean.csv", colClasses = c(patient_id = "character"))

coded <- tibble::as_tibble(clean)
coded$sex <- labelled(ifelse(clean$sex == "Male", 1, 2), c(Male = 1, Female = 2))
coded$os_status <- labelled(clean$os_status, c(Alive = 0, Dead = 1))
coded$seen <- as.Date("2020-01-01") + 1:24
coded$spare <- labelled_spss(rep(c(8, 9), 12), c(Refused = 8, Unasked = 9), na_range = c(8, 9))
saveRDS(coded, "haven.rds", compress = "xz")

plain <- data.frame(clean[4:8], row.names = clean$patient_id, number = 1:24)
plain$sex <- factor(plain$sex)
plain$TP53 <- plain$TP53 == 1
plain$os <- Surv(clean$os_months, clean$os_status)
saveRDS(plain, "surv.rds", compress = "bzip2")

expression <- matrix(1:48 / 4, 2, dimnames = list(c("CD8A", "GZMB"), clean$patient_id))
helper <- function() stop("never run")
save(helper, expression, clean, file = "workspace.RData")

write_sas(clean, "clean.sas7bdat")
system("gzip -nf clean.sas7bdat")
