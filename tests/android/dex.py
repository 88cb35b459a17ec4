"""What a dex defines and what its code refers to, as dexdump tells it."""

import re

from android.desktop import run

REFERENCE = re.compile(r"\|\w{4}: (?:invoke|[si](?:get|put))[^L\n]*(L[^;]+;)\.([^:]+:\S+)")
TYPE = re.compile(r"Lorg/(?:edgeleaf|tensorflow)/[\w/$]+;")


class Dex:
    def __init__(self, path):
        self.text = run("dexdump", "-d", path)
        self.members, self.parents = {}, {}
        for block in self.text.split("Class descriptor  : '")[1:]:
            name = block[: block.index("'")]
            self.members[name] = {
                ":".join(each) for each in re.findall(r"name +: '(.*)'\n +type +: '(.*)'", block)
            }
            superclass, *interfaces = re.findall(r"(?:Superclass|#\d+) +: '(L.*;)'", block)
            self.parents[name] = [superclass, *filter(TYPE.fullmatch, interfaces)]

    def member_references(self):
        return {(owner, member) for owner, member in REFERENCE.findall(self.text) if TYPE.fullmatch(owner)}

    def missing_classes(self):
        return set(TYPE.findall(self.text)) - set(self.members)

    def has(self, owner, member):
        """A platform superclass other than Object is taken to have the member: javac checked those."""
        if owner == "Ljava/lang/Object;":
            return member.split(":")[0] in ("getClass", "toString", "equals", "hashCode")
        if owner not in self.members:
            return True
        return member in self.members[owner] or any(
            self.has(parent, member) for parent in self.parents[owner]
        )
