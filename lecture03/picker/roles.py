"""Find the column for each role: from its option, or else by its name."""

from collections.abc import Sequence

from lecture03.common.tables import Ids
from lecture03.picker.cell_parser import CellParser
from lecture03.picker.column_names import (
    Category,
    Role,
    categorize_name,
    find_role_names,
    normalize_name,
)
from lecture03.picker.column_statistics import forms_groups
from lecture03.picker.json_reader import RECORD_COLUMN
from lecture03.picker.reader_options import ReaderOptions, match_names

MAX_LONG_SCORE_COLUMNS = 2  # a vote and its confidence; with more, a table is wide

type Roles = dict[Role, str]  # the column for each role that has one


def find_roles(
    parser: CellParser, names: Sequence[str], options: ReaderOptions
) -> Roles:
    roles = {Role.PROBLEM: RECORD_COLUMN} if RECORD_COLUMN in names else {}
    verifier_names = options.find_named_verifiers(names)
    free_names = [name for name in names if name not in verifier_names]
    for role, query in options.roles.items():
        matches = match_names([query], names)
        if not matches:
            raise ValueError(f"--{role}: there is no column {query!r}")
        if matches[0] not in free_names:
            raise ValueError(f"--{role}: another option names {query!r} too")
        roles[role] = matches[0]
        free_names.remove(matches[0])

    problem_names = find_role_names(Role.PROBLEM, free_names)
    problem_names.sort(key=lambda name: -len(set(parser.get_ids(name))))  # finest first
    roles = assign_role(roles, Role.PROBLEM, problem_names)
    candidate_names = find_role_names(Role.CANDIDATE, free_names)
    roles = assign_role(roles, Role.CANDIDATE, candidate_names)
    roles = assign_long_roles(parser, free_names, roles, options)
    roles = assign_role(roles, Role.ANSWER, find_role_names(Role.ANSWER, free_names))
    label_names = []
    for name in find_role_names(Role.CORRECT, free_names):
        values = parser.get_distinct_values(name)
        is_binary = values <= {0, 1} and not parser.is_text(name)
        if is_binary or normalize_name(name) != "label":  # which may be a topic too
            label_names.append(name)
    return assign_role(roles, Role.CORRECT, label_names)


def assign_role(roles: Roles, role: Role, names: Sequence[str]) -> Roles:
    """Give `role`, if `roles` lacks it, to the first of `names` that has no role."""
    free_names = [name for name in names if name not in roles.values()]
    return {role: free_names[0]} | roles if free_names else roles


def assign_long_roles(
    parser: CellParser, names: Sequence[str], roles: Roles, options: ReaderOptions
) -> Roles:
    """Return `roles` and, if each row is one vote, the voter and vote among `names`."""
    voter_names = []
    for name in find_role_names(Role.VOTER, names):
        # A `judge` that holds numbers is a verifier. --verifiers lists voters, if any.
        if categorize_name(name) is Category.ID or parser.is_text(name):
            voters = set(parser.get_ids(name))
            if not options.verifiers or match_names(options.verifiers, voters):
                voter_names.append(name)
    score_names = [n for n in names if not categorize_name(n) and not parser.is_text(n)]
    long_roles = assign_role(roles, Role.VOTER, voter_names)
    long_roles = assign_role(long_roles, Role.VOTE, find_role_names(Role.VOTE, names))
    if not score_names:  # crowd tools call a worker's verdict its answer
        long_roles = assign_role(long_roles, Role.VOTE, match_names(["answer"], names))
    elif Role.VOTER in options.roles:
        long_roles = assign_role(long_roles, Role.VOTE, score_names)

    missing_roles = {Role.VOTER, Role.VOTE} - long_roles.keys()
    if Role.VOTER in options.roles or Role.VOTE in options.roles:
        if missing_roles:
            raise ValueError(
                f"a table with a row per vote needs --{min(missing_roles)} too"
            )
        return long_roles
    if missing_roles or len(score_names) > MAX_LONG_SCORE_COLUMNS:
        return roles
    # A wide table may have a `worker_id` too, but it has one row for each candidate.
    voter_ids = parser.get_ids(long_roles[Role.VOTER])
    is_long = forms_groups(get_item_ids(parser, long_roles), voter_ids)
    return long_roles if is_long else roles


def get_item_ids(parser: CellParser, roles: Roles) -> Ids:
    """Return each row's candidate. In the long layout, several rows share one."""
    if Role.VOTE not in roles:
        return range(len(parser.table.line_numbers))
    key_roles = Role.PROBLEM, Role.CANDIDATE, Role.ANSWER
    columns = [parser.get_ids(roles.get(role)) for role in key_roles]
    return list(zip(*columns, strict=True))
