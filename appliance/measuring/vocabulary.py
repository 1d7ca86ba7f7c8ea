"""The words of the made-up memory, by how common they are: English at first, and then ever rarer names."""

import random

# The share of words that are rarer than rank r is (1 + r / SHIFT) ** -TAIL. So the vocabulary never stops growing, and
# n words of text hold about n ** (1 / (1 + TAIL)) different ones, as in real workspaces.
SHIFT = 130
TAIL = 0.8
RAREST = 10**9

_SMALL = "the to and for in of with a on is from at not by as all no was after but it be now are this when or".split()  # noqa: SIM905
_COMMON = """
status check update file report run system task new added memory config script test error fixed daily server data
agent created session log service backup review job issue time user model build message sent next email project
complete running failed plan note work version search price list change team account access key port client page
order source result cost request summary health network database schedule meeting deploy restart queue limit open
process rule index support document folder link load local remote host disk cache token alert monitor morning night
week month today pending ready active manual automatic current latest first final full total high low slow fast
missing broken stable weekly verified confirmed removed moved changed started stopped found needs uses works keeps
shows reads writes returns requires sends calls waits blocked approved decided asked customer supplier invoice quote
contract payment budget stock delivery warehouse shipment forecast market sales margin product sample quality audit
survey proposal draft template table chart image video audio calendar contact phone address office hotel travel
ticket release branch commit merge patch package library module function option setting default value field record
entry event signal trigger timeout retry connection gateway router proxy domain certificate login browser mobile
desktop screen button form layout design content article post channel group thread reply question answer topic
research analysis method approach strategy goal priority deadline risk problem cause solution lesson reason detail
example feature tool command output input format text number date hour minute second rate level score count size
space storage volume archive copy import export upload download install upgrade migration recovery cleanup repair
security policy permission owner member role guest partner vendor manager engineer training guide reference manual
standard pattern structure workflow pipeline stage step phase batch cycle window range target baseline threshold
average peak trend growth drop delay gap conflict warning failure success progress feedback decision action impact
scope context history overview outline section chapter title label tag category type mode state container image
cluster node worker engine driver device sensor printer camera battery power cable switch board machine platform
interface endpoint response header payload query filter sort match compare measure estimate track watch scan collect
store save restore replace rename split join share publish notify remind prepare finish cancel pause resume enable
disable allow reject accept expect prefer suggest explain describe discuss agree follow avoid reduce increase improve
simple complex small large short long early late old main extra single double public private internal external
shared separate similar different correct wrong empty clean safe critical minor major optional important useful
available possible likely usual rare recent previous future annual monthly direct partial temporary permanent basic
bakery brewery foundry dairy nursery shipyard clinic courier laundry vineyard factory garden kitchen school museum
harbour station airport bridge street river mountain island forest village winter summer spring autumn weather rain
coffee bread paper steel timber glass cotton paint fuel water truck train ferry parcel pallet shelf label receipt
ledger payroll salary pension tax loan credit refund discount deposit balance profit revenue expense asset lease
insurance licence warranty claim complaint inspection permit tender auction campaign newsletter brochure catalogue
interview workshop conference holiday birthday dinner lunch visit journey route map language translation grammar
""".split()  # noqa: SIM905
_ENGLISH = list(dict.fromkeys(word for at, common in enumerate(_COMMON) for word in (*_SMALL[at : at + 1], common)))
_SYLLABLES = "al ber cor dan el fen gar hol is jo kel lin mar nor os pel qui ros sa tor ul ven wi ya zan".split()  # noqa: SIM905


def draw_rank(chance: random.Random) -> int:
    return min(RAREST, int(SHIFT * ((1 - chance.random()) ** (-1 / TAIL) - 1)))


def spell(rank: int) -> str:
    if rank < len(_ENGLISH):
        return _ENGLISH[rank]
    rest, name = rank - len(_ENGLISH) + len(_SYLLABLES), ""
    while rest:
        rest, syllable = divmod(rest, len(_SYLLABLES))
        name += _SYLLABLES[syllable]
    return name
