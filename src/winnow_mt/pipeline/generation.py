"""The stages that make a system's candidates: sampled, edited, or read from users' files."""

from winnow_mt.core import paths
from winnow_mt.generate.engines import ENGINES
from winnow_mt.generate.settings import Generator
from winnow_mt.pipeline import resources
from winnow_mt.pipeline.job import Job, Output
from winnow_mt.pipeline.plan import Plan, stage
from winnow_mt.pipeline.testsets import local_testset, segment, testset_files
from winnow_mt.pipeline.training import trained_model

# These shape no sample, so a change of them reruns no job.
CAPACITY = ("tensor_parallel", "gigabytes", "concurrency", "pairs")


def fetch(plan: Plan, role: str, name: str) -> Output:
    """The record of any model: from the hub, from a folder, or from the workflow's training."""
    if role == "generators" and plan.config.model_of(name):
        return _fetch_trained(plan, role, name)
    return resources.fetch(plan, role, name)


@stage(output=paths.SNAPSHOT)
def _fetch_trained(plan: Plan, role: str, name: str) -> Job:
    folder = trained_model(plan, str(plan.config.model_of(name)))
    located = plan.config.generators[name].model_copy(update={"model": plan.locate(folder.path)})
    return Job("fetch", settings={"source": located.model_source}, needs=[folder], version=[])


def generator_inputs(plan: Plan, name: str) -> dict[str, Output | None]:
    """A generator's model and environment, where it has them."""
    entry = plan.config.generators[name]
    engine = ENGINES[entry.engine]
    return {
        "model": fetch(plan, "generators", name) if engine.is_local else None,
        "environment": resources.any_environment(plan, engine.environment(entry, plan.has_gpus)),
    }


@stage(output=paths.SAMPLES)
def sample(plan: Plan, testset: str, generator: str, shard: str) -> Job:
    return sampling(plan, testset, generator, shard, drafts=None)


def sampling(plan: Plan, testset: str, name: str, shard: str, drafts: Output | None) -> Job:
    entry = plan.config.generators[name]
    unused = CAPACITY if drafts else (*CAPACITY, "edit_prompt")
    engine, shards = ENGINES[entry.engine], plan.config.shards_of(testset)

    def tuning(gpus: int) -> dict[str, int]:
        cards = max(entry.tensor_parallel, gpus) if "tensor_parallel" in engine.takes else 1
        return {"tensor_parallel": cards, "concurrency": entry.concurrency}

    return Job(
        "sample",
        inputs={
            "paragraphs": segment(plan, testset),
            "drafts": drafts,
            **generator_inputs(plan, name),
        },
        settings={"name": name, "generator": entry.only(Generator, unused), "shard": shard},
        demand=engine.demand(entry, (entry.samples + entry.greedy) / shards),
        tuning=tuning,
    )


@stage(output=paths.GIVEN_CANDIDATES)
def load(plan: Plan, system: str, testset: str) -> Job:
    return Job(
        "load",
        inputs={"files": list(map(plan.file, plan.config.systems[system].candidates[testset]))},
        settings={"testset": local_testset(plan, testset)},
        needs=testset_files(plan, testset),
    )
