"""The control tokens of common models, as they look in text."""

import re

MARKER = re.compile(
    r"<[|｜][^<>\s]+[|｜]>|</?(?:s|unk|pad|bos|eos|think|start_of_turn|end_of_turn|extra_id_\d+)>"
    r"|\[/?INST\]|<</?SYS>>"
)
