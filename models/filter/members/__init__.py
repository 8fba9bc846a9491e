"""The models that score a message, behind one interface."""

from junkd.models.filter.members.bayes import BayesMember
from junkd.models.filter.members.embeddings import EmbeddingMember
from junkd.models.filter.members.knowledge import HistoryMember, WorldMember
from junkd.models.filter.members.member import Member
from junkd.models.filter.members.svm import SvmMember
from junkd.models.filter.members.textbook import BernoulliMember, MultinomialMember
from junkd.models.filter.members.witnesses import WitnessMember
from junkd.models.filter.settings import Settings

_BY_NAME: dict[str, type[Member]] = {
    "svm": SvmMember,
    "bayes": BayesMember,
    "witnesses": WitnessMember,
    "world": WorldMember,
    "history": HistoryMember,
    "multinomial": MultinomialMember,
    "bernoulli": BernoulliMember,
}


def members_of(settings: Settings) -> list[type[Member]]:
    chosen = [_BY_NAME[name] for name in settings.members]
    return [*chosen, EmbeddingMember] if settings.embedding_model else chosen
