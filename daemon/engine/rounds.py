"""One round of work on an account. Any round can be cut off anywhere and begun again."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Never

from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.base.terminal import progress_bar
from junkd.daemon.engine.duty import Duty
from junkd.daemon.engine.judge import Judge
from junkd.daemon.engine.mover import Mover
from junkd.daemon.engine.observer import Depth, Observer
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.engine.survey import FirstRun
from junkd.daemon.engine.teacher import Teacher
from junkd.daemon.policy.facts import Due

if TYPE_CHECKING:
    from tqdm import tqdm


@dataclass
class RoundResult:
    """What the caller should do after a round."""

    busy: bool = False
    """Another round should follow at once."""
    caught_up: bool = True
    again_in: float | None = None
    problem: MailboxError | None = None
    """Something is wrong, but the account can go on learning."""


class Rounds:
    """Look, learn the user's verdicts, judge, move, and then learn the weak lessons."""

    def __init__(self, session: Session) -> None:
        self._session = session
        session.register()
        self._reader = Reader(session)
        self._first_run = FirstRun(session, self._reader)
        if session.store.accounts.get(session.name).first_scan_at is None:
            self._first_run.survey()
        duty = Duty(session)
        self._observer = Observer(session, self._reader, duty)
        self._teacher = Teacher(session, self._reader)
        self._judge = Judge(session, self._reader, duty)
        self._mover = Mover(session, duty)
        self._refusal: MailboxError | None = None
        self._bar: tqdm[Never] | None = None

    def run(self, depth: Depth) -> RoundResult:
        session = self._session
        outcome = RoundResult(busy=self._observer.look(depth))
        # The user's verdicts come first, so that they count for the very next message.
        outcome.busy |= self._teacher.teach_verdicts() > 0
        waits_for_model = self._teacher.waits_for_model()
        # A mailbox that refuses moves is asked again at each full look, and not in between.
        if depth or self._refusal is None:
            self._refusal = None
            try:
                self._file(outcome)
            except ConnectionLostError:
                raise
            except MailboxError as error:
                self._refusal, outcome.busy = error, True
        outcome.busy |= self._teach_weakly()

        if not outcome.busy:
            self._reader.release()
        missing = [session.missing_folder(name) for name in session.layout.missing]
        outcome.problem = self._refusal or next(iter(missing), None)
        outcome.caught_up &= not outcome.busy and not waits_for_model
        return outcome

    def _file(self, outcome: RoundResult) -> None:
        self._mover.remove_old_keywords()
        orders, outcome.again_in = self._mover.following()
        outcome.caught_up = outcome.again_in is None
        orders += self._mover.requested()
        self._mover.carry_out(orders)
        outcome.busy |= bool(orders) or self._mover.mark() > 0
        if not self._session.shared.judge_new_mail or not self._judge.has_work():
            return
        model = self._session.shared.model
        too_early = not model.mature and self._teacher.has_first_examples_left()
        if (too_early and self._first_run.may_download()) or not model.usable(self._session.store):
            outcome.caught_up = False  # the service wakes us when it has the model
            return
        judged = self._judge.judge()
        self._mover.carry_out(judged.orders)
        outcome.busy |= judged.count > 0
        if judged.again_in is not None:
            outcome.again_in = min(judged.again_in, outcome.again_in or judged.again_in)
            outcome.caught_up = False

    def _teach_weakly(self) -> bool:
        if self._first_run.may_download():
            with self._first_run.metered():
                if self._teach_first_examples() or self._first_run.read_backlog():
                    return True
        return bool(self._teacher.teach_handled() or self._teacher.teach_settled())

    def _teach_first_examples(self) -> bool:
        session = self._session
        if count := self._teacher.teach_first_examples():
            if self._bar is None:
                total = count + session.store.copies.count_due(session.name, Due.LEARN_FOUND)
                session.log.info("Learning from the %d newest messages that are there.", total)
                self._bar = progress_bar(f"{session.name}: learning", total)
            self._bar.update(count)
            return True
        if self._bar is not None:
            self._bar.close()
            self._bar = None
        return False
