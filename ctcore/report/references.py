"""The works that a report may cite."""

# By how the text cites them.
WORKS = {
    "Chen and Guestrin 2016": "Chen T, Guestrin C. XGBoost: a scalable tree boosting system. "
    "Proceedings of KDD 2016:785-94.",
    "Collins et al. 2016": "Collins GS, Ogundimu EO, Altman DG. Sample size considerations for the "
    "external validation of a multivariable prognostic model: a resampling study. Stat Med "
    "2016;35:214-26.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated "
    "guidance for reporting clinical prediction models that use regression or machine learning "
    "methods. BMJ 2024;385:e078378.",
    "Fine and Gray 1999": "Fine JP, Gray RJ. A proportional hazards model for the subdistribution "
    "of a competing risk. J Am Stat Assoc 1999;94:496-509.",
    "Gray 1988": "Gray RJ. A class of K-sample tests for comparing the cumulative incidence of a "
    "competing risk. Ann Stat 1988;16:1141-54.",
    "Harrell et al. 1982": "Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the "
    "yield of medical tests. JAMA 1982;247:2543-6.",
    "Kipkogei et al. 2021": "Kipkogei E, Arango Argoty GA, Kagiampakis I, Patra A, Jacob E. "
    "Explainable transformer-based neural network for the prediction of survival outcomes in "
    "non-small cell lung cancer (NSCLC). medRxiv 2021, doi:10.1101/2021.10.11.21264761.",
    "McLernon et al. 2023": "McLernon DJ, Giardiello D, Van Calster B, et al. Assessing "
    "performance and clinical usefulness in prediction models with survival outcomes: practical "
    "guidance for Cox proportional hazards models. Ann Intern Med 2023;176:105-14.",
    "Riley et al. 2020": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size "
    "required for developing a clinical prediction model. BMJ 2020;368:m441.",
    "Schemper and Smith 1996": "Schemper M, Smith TL. A note on quantifying follow-up in studies "
    "of failure time. Control Clin Trials 1996;17:343-6.",
    "Uno et al. 2011": "Uno H, Cai T, Pencina MJ, D'Agostino RB, Wei LJ. On the C-statistics for "
    "evaluating overall adequacy of risk prediction procedures with censored survival data. Stat "
    "Med 2011;30:1105-17.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for "
    "evaluating prediction models. Med Decis Making 2006;26:565-74.",
    "Wolbers et al. 2009": "Wolbers M, Koller MT, Witteman JCM, Steyerberg EW. Prognostic models "
    "with competing risks: methods and application to coronary risk prediction. Epidemiology "
    "2009;20:555-61.",
}


def cited_in(text: str) -> list[str]:
    return [work for key, work in WORKS.items() if key in text]
