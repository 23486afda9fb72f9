"""The works that a methods paragraph may cite, by the words that cite them."""

from collections.abc import Iterable

from covey.models import all_families
from covey.report._account import Account

# A family brings those that only it cites.
REFERENCES = {
    "van Buuren 2018": "van Buuren S (2018). Flexible Imputation of Missing Data, 2nd ed. CRC.",
    "Dieterle et al. 2006": (
        "Dieterle F, Ross A, Schlotterbeck G, Senn H (2006). Probabilistic quotient normalization "
        "as robust method to account for dilution of complex biological mixtures. Analytical "
        "Chemistry 78:4281–4290."
    ),
    "Gelman et al. 2008": (
        "Gelman A, Jakulin A, Pittau MG, Su YS (2008). A weakly informative default prior "
        "distribution for logistic and other regression models. Annals of Applied Statistics "
        "2:1360–1383."
    ),
    "Harrell 2015": "Harrell FE (2015). Regression Modeling Strategies, 2nd ed. Springer.",
    "van Houwelingen and le Cessie 1990": (
        "van Houwelingen JC, le Cessie S (1990). Predictive value of statistical models. "
        "Statistics in Medicine 9:1303–1325."
    ),
    "Liang and Zeger 1986": (
        "Liang KY, Zeger SL (1986). Longitudinal data analysis using generalized linear models. "
        "Biometrika 73:13–22."
    ),
    "Riley et al. 2020": (
        "Riley RD, Ensor J, Snell KIE, et al. (2020). Calculating the sample size required for "
        "developing a clinical prediction model. BMJ 368:m441."
    ),
    "Rubin 1987": "Rubin DB (1987). Multiple Imputation for Nonresponse in Surveys. Wiley.",
    "Ben-Dor et al. 2000": (
        "Ben-Dor A, Bruhn L, Friedman N, Nachman I, Schummer M, Yakhini Z (2000). Tissue "
        "classification with gene expression profiles. Journal of Computational Biology 7:559–583."
    ),
    "Breiman 1996": "Breiman L (1996). Bagging predictors. Machine Learning 24:123–140.",
    "Breiman 2001": "Breiman L (2001). Random forests. Machine Learning 45:5–32.",
    "Friedman et al. 2010": (
        "Friedman J, Hastie T, Tibshirani R (2010). Regularization paths for generalized linear "
        "models via coordinate descent. Journal of Statistical Software 33(1):1–22."
    ),
    "Geurts et al. 2006": (
        "Geurts P, Ernst D, Wehenkel L (2006). Extremely randomized trees. Machine Learning "
        "63:3–42."
    ),
    "Caruana et al. 2004": (
        "Caruana R, Niculescu-Mizil A, Crew G, Ksikes A (2004). Ensemble selection from libraries "
        "of models. Proceedings of the 21st International Conference on Machine Learning."
    ),
    "Collins et al. 2024": (
        "Collins GS, Moons KGM, Dhiman P, et al. (2024). TRIPOD+AI statement: updated guidance for "
        "reporting clinical prediction models that use regression or machine learning methods. "
        "BMJ 385:e078378."
    ),
    "Debray et al. 2017": (
        "Debray TPA, Damen JAAG, Snell KIE, et al. (2017). A guide to systematic review and "
        "meta-analysis of prediction model performance. BMJ 356:i6460."
    ),
    "DeLong et al. 1988": (
        "DeLong ER, DeLong DM, Clarke-Pearson DL (1988). Comparing the areas under two or more "
        "correlated receiver operating characteristic curves: a nonparametric approach. Biometrics "
        "44:837–845."
    ),
    "Van Calster et al. 2019": (
        "Van Calster B, McLernon DJ, van Smeden M, Wynants L, Steyerberg EW (2019). Calibration: "
        "the Achilles heel of predictive analytics. BMC Medicine 17:230."
    ),
    "Vickers and Elkin 2006": (
        "Vickers AJ, Elkin EB (2006). Decision curve analysis: a novel method for evaluating "
        "prediction models. Medical Decision Making 26:565–574."
    ),
    "de Castro and Von Zuben 2002": (
        "de Castro LN, Von Zuben FJ (2002). Learning and optimization using the clonal selection "
        "principle. IEEE Transactions on Evolutionary Computation 6:239–251."
    ),
    "Dudoit et al. 2002": (
        "Dudoit S, Fridlyand J, Speed TP (2002). Comparison of discrimination methods for the "
        "classification of tumors using gene expression data. Journal of the American Statistical "
        "Association 97:77–87."
    ),
    "Hall et al. 2009": (
        "Hall M, Frank E, Holmes G, Pfahringer B, Reutemann P, Witten IH (2009). The WEKA data "
        "mining software: an update. SIGKDD Explorations 11(1):10–18."
    ),
    "Hanley and McNeil 1982": (
        "Hanley JA, McNeil BJ (1982). The meaning and use of the area under a receiver operating "
        "characteristic (ROC) curve. Radiology 143:29–36."
    ),
    "Jones et al. 1998": (
        "Jones DR, Schonlau M, Welch WJ (1998). Efficient global optimization of expensive "
        "black-box functions. Journal of Global Optimization 13:455–492."
    ),
    "Kish 1965": "Kish L (1965). Survey Sampling. Wiley.",
    "Nadeau and Bengio 2003": (
        "Nadeau C, Bengio Y (2003). Inference for the generalization error. Machine Learning "
        "52:239–281."
    ),
    "Nascimento and Coelho": (
        "Nascimento and Coelho. Bagging heterogêneo evolutivo: caracterização e análise "
        "comparativa com ensembles homogêneas de redes neurais RBF."
    ),
    "Newcombe 2006": (
        "Newcombe RG (2006). Confidence intervals for an effect size measure based on the "
        "Mann–Whitney statistic. Part 2: asymptotic methods and evaluation. Statistics in Medicine "
        "25:559–573."
    ),
    "Nogueira et al. 2018": (
        "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection algorithms. "
        "Journal of Machine Learning Research 18(174):1–54."
    ),
    "Ojala and Garriga 2010": (
        "Ojala M, Garriga GC (2010). Permutation tests for studying classifier performance. "
        "Journal of Machine Learning Research 11:1833–1863."
    ),
    "Platt 1999": (
        "Platt JC (1999). Probabilistic outputs for support vector machines and comparisons to "
        "regularized likelihood methods. In Advances in Large Margin Classifiers, 61–74. MIT Press."
    ),
    "Shi and Eberhart 1998": (
        "Shi Y, Eberhart R (1998). A modified particle swarm optimizer. Proceedings of the IEEE "
        "International Conference on Evolutionary Computation, 69–73."
    ),
    "Socha and Dorigo 2008": (
        "Socha K, Dorigo M (2008). Ant colony optimization for continuous domains. European "
        "Journal of Operational Research 185:1155–1173."
    ),
    "Varma and Simon 2006": (
        "Varma S, Simon R (2006). Bias in error estimation when using cross-validation for model "
        "selection. BMC Bioinformatics 7:91."
    ),
    "Wilson 1927": (
        "Wilson EB (1927). Probable inference, the law of succession, and statistical inference. "
        "Journal of the American Statistical Association 22:209–212."
    ),
    "Zhu et al. 2009": (
        "Zhu J, Zou H, Rosset S, Hastie T (2009). Multi-class AdaBoost. Statistics and Its "
        "Interface 2:349–360."
    ),
}


def cited_in(texts: Iterable[str], account: Account) -> list[str]:
    """The references that `texts` cite in parentheses, in alphabetical order."""
    text, known = " ".join(texts), {**REFERENCES, **account.references}
    for family in all_families(account.summary.outcome):
        known |= family.references
    return [
        known[citation]
        for citation in sorted(known, key=str.casefold)
        if f"{citation})" in text or f"{citation};" in text
    ]
