"""What the hosted video and storyboard generators share."""

from abc import abstractmethod
from importlib import import_module
from typing import Generic, Literal, TypeVar

from t2v_eval.core import Prompt, Usage
from t2v_eval.errors import InputError
from t2v_eval.generators.base import Generator, GeneratorInfo, GeneratorOptions
from t2v_eval.generators.hosted import settings
from t2v_eval.generators.hosted.models import HostedModel
from t2v_eval.generators.hosted.provider import Provider
from t2v_eval.generators.hosted.submitter import JobSubmitter
from t2v_eval.utils import log

Api = TypeVar("Api", bound=Provider)


class PaidGenerator(Generator, Generic[Api]):
    paid = True
    kind: Literal["model", "storyboard"]

    def __init__(self, name: str, model: HostedModel, options: GeneratorOptions) -> None:
        if options.checkpoint:
            raise InputError(f"{name} runs at {model.vendor.title}, so it takes no --checkpoint.")
        self.model = model = model.as_served()
        self.output, self.limits = settings.read(model, options.settings)
        module, _, adapter = model.vendor.adapter.partition(".")
        build = getattr(import_module(f"t2v_eval.generators.hosted.{module}"), adapter)
        self.provider: Api = build(model, self.output, self.limits.timeout)
        listed = model.price_of(self.output.resolution, self.output.seconds)
        price = listed if self.limits.price is None else self.limits.price
        self.submitter = JobSubmitter(self.provider, self.limits, price, options.budget, options.resend)
        self.concurrency = self.limits.concurrency or model.vendor.concurrency
        self._capped = options.budget.cap is not None
        recorded = self.output.model_dump(mode="json", exclude_none=True) | {"model": model.id}
        recorded |= {key: value for key, value in model.fixed.items() if key not in self.output.extra}
        self.info = GeneratorInfo(name=name, kind=self.kind, settings=recorded, note=self.note())

    @abstractmethod
    def note(self) -> str: ...

    def check(self) -> None:
        self.provider.connection.check()
        if self.model.ends:
            log.warning("%s is reported to have been shut down on %s.", self.info.name, self.model.ends)
        if self._capped and self.submitter.price is None:
            raise InputError(
                f"--max-cost needs the price of {self.info.name}, which is not known for these settings. "
                "Give the dollars per request with --set price=0.50"
            )

    def estimate(self, prompt: Prompt) -> Usage:
        count = self.purchases(prompt)
        return Usage(requests=count, cost=None if self.submitter.price is None else count * self.submitter.price)

    def purchases(self, prompt: Prompt) -> int:
        return len(self.plan(prompt))

    def wind_down(self) -> None:
        self.submitter.closing.set()

    def close(self) -> None:
        self.submitter.closing.set()
        self.provider.connection.close()
