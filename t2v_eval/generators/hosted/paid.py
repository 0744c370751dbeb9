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
    """A generator that buys from a hosted API. It sets up the provider, the price and the job submitter."""

    paid = True
    kind: Literal["model", "storyboard"]

    def __init__(self, name: str, model: HostedModel, options: GeneratorOptions) -> None:
        if options.checkpoint:
            raise InputError(f"{name} runs at {model.vendor.title}, so it takes no --checkpoint.")
        self.model = model = model.for_configured_host()
        self.output, self.limits = settings.read(model, options.settings)
        module, _, class_name = model.vendor.adapter.partition(".")
        provider_class = getattr(import_module(f"t2v_eval.generators.hosted.{module}"), class_name)
        self.provider: Api = provider_class(model, self.output, self.limits.timeout)
        list_price = model.price_for(self.output.resolution, self.output.seconds)
        price = list_price if self.limits.price is None else self.limits.price
        self.submitter = JobSubmitter(self.provider, self.limits, price, options.budget, options.resend)
        self.concurrency = self.limits.concurrency or model.vendor.concurrency
        self._capped = options.budget.cap is not None
        recorded = self.output.model_dump(mode="json", exclude_none=True) | {"model": model.id}
        recorded |= {key: value for key, value in model.fixed.items() if key not in self.output.extra}
        self.info = GeneratorInfo(name=name, kind=self.kind, settings=recorded, note=self.note())

    @abstractmethod
    def note(self) -> str:
        """Return the caveat to print with this model's scores."""

    def check(self) -> None:
        """Check the key and the URL, and that the price is known if spending is capped. Warn of a reported shutdown."""
        self.provider.connection.check()
        if self.model.ends:
            log.warning("%s is reported to have been shut down on %s.", self.info.name, self.model.ends)
        if self._capped and self.submitter.price is None:
            raise InputError(
                f"--max-cost needs the price of {self.info.name}, which is not known for these settings. "
                "Give the dollars per request with --set price=0.50"
            )

    def estimate(self, prompt: Prompt) -> Usage:
        """Return the number of paid requests for one video, and their cost if the price is known."""
        count = self.request_count(prompt)
        return Usage(requests=count, cost=None if self.submitter.price is None else count * self.submitter.price)

    def request_count(self, prompt: Prompt) -> int:
        """Return the number of paid requests for one video: one for each clip."""
        return len(self.plan(prompt))

    def wind_down(self) -> None:
        """Tell the threads that are waiting on jobs to stop. The jobs stay on disk, to be resumed."""
        self.submitter.stop_event.set()

    def close(self) -> None:
        """Stop any waiting threads and close the connection."""
        self.submitter.stop_event.set()
        self.provider.connection.close()
