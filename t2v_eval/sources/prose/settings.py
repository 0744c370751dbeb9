"""Infers a story's setting from its prose, for sources that give none."""

import re

_PLACES = (
    "coffee shop|flower shop|art studio|art gallery|living room|dining room|excavation site|train station"
    "|storage room|chicken coop|bookstore"
    "|bakery|kitchen|restaurant|cafe|workshop|studio|gallery|museum"
    "|library|classroom|school|office|laboratory|hospital|bedroom|garage"
    "|barn|attic|cellar|greenhouse|orchard|vineyard|garden|backyard|park|market|shop|store|temple|church|beach|rainforest"
    "|forest|cornfield|field|farm|street|hallway|courtroom|tavern|zoo|observatory|theater|stage|gym|ruins|tomb|cave"
)
_WORKPLACES = {
    r"fisherman|fisherwoman|sailor": "harbor",
    r"diver|marine biologist|surfer": "shallow lagoon",
    r"archaeologist|archeologist": "excavation site",
    r"astronomer": "observatory",
    r"zookeeper": "zoo",
    r"farmer|shepherd|herder": "field",
    r"beekeeper|gardener|botanist|herbalist": "garden",
    r"baker|pastry chef": "bakery",
    r"chef|cook|cooking|dinner|baking": "kitchen",
    r"potter|woodcarver|carpenter|sculptor|weaver|tailor|seamstress|maker|artisan|craftsman|blacksmith": "workshop",
    r"artist|painter|musician|violinist|pianist|dancer|designer": "studio",
    r"florist": "flower shop",
    r"librarian": "library",
    r"teacher|student": "classroom",
    r"photographer|hiker|hiking": "meadow",
}


def place_in(text: str) -> str | None:
    """A place that the text says someone is in or goes to."""
    found = re.search(
        rf"\b(?:in|into|at|to|through|along|on|visiting|enters|entered) (?:[\w{{}}:'-]+,? ){{1,4}}?({_PLACES})\b", text
    )
    return found[1] if found else None


def workplace_in(text: str) -> str | None:
    return next((place for trades, place in _WORKPLACES.items() if re.search(rf"\b({trades})\b", text)), None)
