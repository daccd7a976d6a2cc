"""What each bundled data set holds, where it came from and on what terms."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Dataset:
    """A row of the catalog."""

    title: str
    response: str
    source: str
    exported_from: str
    #: The licence of the R package that distributes it. None states separate terms for its data.
    terms: str
    columns: Mapping[str, str]
    #: The CSV column that holds R's row names, where they mean something.
    index: str | None = None
    #: The first is the default.
    parts: tuple[str, ...] = ()
    note: str = ""


CATALOG = {
    "housing": Dataset(
        title="House prices in 506 census tracts of Boston",
        response="price",
        source="Harrison and Rubinfeld (1978), Hedonic prices and the demand for clean air, "
        "Journal of Environmental Economics and Management 5, 81-102",
        exported_from="Boston in ISLR2 1.3-2, with medv renamed price",
        terms="GPL-2",
        columns={
            "crim": "crimes per head in the town",
            "zn": "share of residential land zoned for lots above 25,000 square feet",
            "indus": "share of the town's acres in business other than retail",
            "chas": "1 if the tract borders the Charles River, else 0",
            "nox": "nitrogen oxides, parts per 10 million",
            "rm": "mean rooms in a dwelling",
            "age": "share of owner-occupied homes built before 1940",
            "dis": "weighted mean distance to five centres of employment",
            "rad": "index of access to radial highways",
            "tax": "property tax per $10,000 of full value",
            "ptratio": "pupils per teacher in the town",
            "lstat": "percentage of the population classed as of lower status",
            "price": "median value of owner-occupied homes, in $1000s",
        },
        note="No price is above 50. ISLR2's version leaves out the original's variable on race.",
    ),
    "diabetes": Dataset(
        title="Progress of diabetes in 442 patients",
        response="y",
        source="Efron, Hastie, Johnstone and Tibshirani (2004), Least angle regression, "
        "Annals of Statistics 32, 407-499",
        exported_from="diabetes$y and diabetes$x in lars 1.3",
        terms="GPL-2",
        columns={
            "y": "progress of the disease a year after the measurements",
            "age": "age",
            "sex": "sex",
            "bmi": "body mass index",
            "map": "mean arterial blood pressure",
            "tc": "total cholesterol",
            "ldl": "low-density lipoproteins",
            "hdl": "high-density lipoproteins",
            "tch": "total cholesterol over hdl",
            "ltg": "triglycerides, probably logged",
            "glu": "blood sugar",
        },
        note="Each predictor has been centred and scaled to unit length.",
    ),
    "hitters": Dataset(
        title="Records and salaries of 322 Major League Baseball players",
        response="Salary",
        source="StatLib, from the 1988 ASA Graphics Section poster session; salaries from Sports "
        "Illustrated (20 April 1987), records from The 1987 Baseball Encyclopedia Update",
        exported_from="Hitters in ISLR2 1.3-2",
        terms="GPL-2",
        columns={
            "AtBat": "times at bat in 1986",
            "Hits": "hits in 1986",
            "HmRun": "home runs in 1986",
            "Runs": "runs in 1986",
            "RBI": "runs batted in, in 1986",
            "Walks": "walks in 1986",
            "Years": "years in the major leagues",
            "CAtBat": "career times at bat",
            "CHits": "career hits",
            "CHmRun": "career home runs",
            "CRuns": "career runs",
            "CRBI": "career runs batted in",
            "CWalks": "career walks",
            "League": "league at the end of 1986: A or N",
            "Division": "division at the end of 1986: E or W",
            "PutOuts": "put-outs in 1986",
            "Assists": "assists in 1986",
            "Errors": "errors in 1986",
            "Salary": "annual salary on opening day 1987, in $1000s",
            "NewLeague": "league at the start of 1987: A or N",
        },
        index="player",
        note="Salary is missing for 59 players.",
    ),
    "mtcars": Dataset(
        title="Road tests of 32 cars of 1973-74",
        response="mpg",
        source="Motor Trend (1974), through Henderson and Velleman (1981), Building multiple "
        "regression models interactively, Biometrics 37, 391-411",
        exported_from="mtcars in R 4.5.3's datasets package",
        terms="GPL-2 or GPL-3",
        columns={
            "mpg": "miles per US gallon",
            "cyl": "cylinders",
            "disp": "displacement, cubic inches",
            "hp": "gross horsepower",
            "drat": "rear axle ratio",
            "wt": "weight, 1000s of pounds",
            "qsec": "seconds for a quarter mile",
            "vs": "engine: 0 V-shaped, 1 straight",
            "am": "transmission: 0 automatic, 1 manual",
            "gear": "forward gears",
            "carb": "carburettors",
        },
        index="model",
    ),
    "pima": Dataset(
        title="Diabetes in 532 women of Pima heritage living near Phoenix, Arizona",
        response="type",
        source="US National Institute of Diabetes and Digestive and Kidney Diseases; Smith, "
        "Everhart, Dickson, Knowler and Johannes (1988), Using the ADAP learning algorithm to "
        "forecast the onset of diabetes mellitus; split by Ripley (1996)",
        exported_from="Pima.tr and Pima.te in MASS 7.3-66",
        terms="GPL-2 or GPL-3",
        columns={
            "npreg": "pregnancies",
            "glu": "plasma glucose in an oral tolerance test",
            "bp": "diastolic blood pressure, mm Hg",
            "skin": "triceps skin fold, mm",
            "bmi": "body mass index",
            "ped": "diabetes pedigree function",
            "age": "age in years, at least 21",
            "type": "Yes if diabetic by the WHO's criteria, else No",
        },
        parts=("train", "test"),
        note="The training part is a random 200 of the complete records; the test part has 332.",
    ),
}
