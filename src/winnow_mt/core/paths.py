"""Where a project's files go. Rules take these as patterns, and stages fill in the names."""

RESULTS, RESOURCES, LOGS = "results/", "resources/", "logs/"

# Downloads, and records of what is in the cache.
STORE = RESOURCES + "store"  # unless the config names another cache
TESTSET_DOWNLOAD = RESOURCES + "testsets/{testset}"
TESTSET_REJECTION = RESOURCES + "rejected/{testset}"
FILE_DOWNLOAD = RESOURCES + "downloads/{key}.txt"
RECIPE_LISTING = RESOURCES + "corpora/{corpus}.json"
ENVIRONMENT = RESOURCES + "envs/{name}.txt"
SNAPSHOT = RESOURCES + "{role}/{name}.json"  # of a generator's, a metric's or a base model

# What the systems of a test set share.
_SHARED = RESULTS + "_shared/{testset}/"
PARAGRAPHS = _SHARED + "paragraphs.parquet"
SAMPLES = _SHARED + "samples/{generator}/{shard}.parquet"
EDITS = _SHARED + "edits/{system}/{generator}/{shard}.parquet"  # of that system's translation
OUTPUTS = _SHARED + "outputs.parquet"
OUTPUT_SCORES = _SHARED + "evaluation/{metric}.parquet"

# One system on one test set.
SYSTEM = RESULTS + "{system}/{testset}/"
GIVEN_CANDIDATES = SYSTEM + "work/files.parquet"
ROUND = SYSTEM + "work/{round}/{shard}.parquet"
POOL = SYSTEM + "work/pool/{shard}.parquet"
SENTENCES = SYSTEM + "work/sentences/{shard}.parquet"
SPLICED = SYSTEM + "work/spliced/{shard}.parquet"
SHORTLIST = SYSTEM + "work/{round}-shortlist/{shard}.parquet"
SCORES = SYSTEM + "work/{round}/{shard}/{metric}.parquet"
ANALYSIS = SYSTEM + "work/analysis.json"
VERIFICATION = SYSTEM + "verified/{metric}.json"
CANDIDATES = SYSTEM + "candidates.parquet"
TRANSLATION = SYSTEM + "translation.{suffix}"
SUBMISSION = SYSTEM + "submission.{suffix}"
SUMMARY = SYSTEM + "summary.json"
TRADEOFF = SYSTEM + "tradeoff"  # with several suffixes, as are the next three

TABLE = RESULTS + "_tables/{testset}"
PUBLISHED = RESULTS + "_papers/{table}"
REPORT = RESULTS + "report"

CORPUS = RESULTS + "_corpora/{corpus}/"  # or a subset
RAW_PAIRS = CORPUS + "work/raw.parquet"
CHECKED_PAIRS = CORPUS + "work/checked/{shard}.parquet"
CLEANED_PAIRS = CORPUS + "work/cleaned.parquet"
PAIR_SCORES = CORPUS + "work/scores/{shard}/{metric}.parquet"
KEPT_PAIRS = CORPUS + "kept.parquet"
DROPPED_PAIRS = CORPUS + "dropped.parquet"
CORPUS_SUMMARY = CORPUS + "summary.json"
CORPUS_TEXT = CORPUS + "clean.{language}"

TRAINING = RESULTS + "_models/{model}/"
VOCABULARY = TRAINING + "work/sentencepiece.model"
BINARY_DATA = TRAINING + "work/data"
EXAMPLES = TRAINING + "work/examples"
TRAINING_RUNS = TRAINING + "work/runs"
CHECKPOINT = TRAINING + "checkpoint.pt"
TRAINING_SUMMARY = TRAINING + "summary.json"
TRAINED_MODEL = TRAINING + "model"


def written_in(folder: str) -> set[str]:
    """The stems of the files and folders that a run writes in SYSTEM, CORPUS or TRAINING."""
    patterns = [path for name, path in globals().items() if name.isupper() and path != folder]
    inside = (path.removeprefix(folder) for path in patterns if path.startswith(folder))
    return {path.partition("/")[0].partition(".")[0] for path in inside}
