"""The models that score a message, behind one interface."""

from junkd.models.filter.members.bayes import AgreementMember, BernoulliMember, MultinomialMember
from junkd.models.filter.members.facts import HistoryMember, WorldMember
from junkd.models.filter.members.member import Member
from junkd.models.filter.members.nearest import NearestMember
from junkd.models.filter.members.svm import SvmMember
from junkd.models.filter.settings import MemberName

MEMBERS: dict[MemberName, type[Member]] = {
    "svm": SvmMember,
    "bayes": AgreementMember,
    "multinomial": MultinomialMember,
    "bernoulli": BernoulliMember,
    "nearest": NearestMember,
    "world": WorldMember,
    "history": HistoryMember,
}
