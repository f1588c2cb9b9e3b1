"""Infer a table's schema. Unless an option declares it, each column must be one of:

    a role       by its name (roles.py); or the candidate, if it identifies the rows
    a verifier   values that can only be votes or scores, under a name that suggests
                 nothing else
    skipped      one value for each problem; text or an id that differs on nearly every
                 row; or, by its name, a size or the candidate's text

Any other column is ambiguous, which is an error (ambiguity.py). Nothing here guesses.
"""

from typing import NamedTuple

from lecture03.common.tables import Ids, is_constant_within, is_unique
from lecture03.picker import column_names as naming
from lecture03.picker import column_statistics as stats
from lecture03.picker.cell_parser import CellParser
from lecture03.picker.column_names import Category, Role, categorize_name
from lecture03.picker.json_reader import RECORD_COLUMN
from lecture03.picker.raw_table import RECIPE_ADVICE
from lecture03.picker.reader_options import ReaderOptions, match_names
from lecture03.picker.roles import find_roles, get_item_ids

AMBIGUOUS_ROLES = Role.AMBIGUOUS, Role.AMBIGUOUS_ID  # --verifiers resolves the first


class ColumnInfo(NamedTuple):
    name: str
    role: Role
    reason: str = ""  # this and its first values are for display only
    preview: str = ""


class Schema:
    """The role of each column of one table, given the reader options."""

    def __init__(self, parser: CellParser, options: ReaderOptions) -> None:
        self.parser = parser
        self.options = options
        table = parser.table
        names = list(table.columns | table.ignored_keys)
        self.skipped_names = match_names(options.skip, names)
        self.listed_names = match_names(options.verifiers, names)  # globs included
        self.declared_names = options.find_named_verifiers(names)
        if not options.verifiers:  # then --reverse declares that a column is a verifier
            self.declared_names = match_names(options.reverse, names)

        usable_names = [n for n in table.columns if n not in self.skipped_names]
        self.roles = find_roles(parser, usable_names, options)
        self.is_long = Role.VOTE in self.roles
        self.item_ids = items = get_item_ids(parser, self.roles)
        problem_name = self.roles.get(Role.PROBLEM)
        self.problems = problems = parser.get_ids(problem_name)
        if problem_name and "" in problems:
            location = table.format_location(problems.index(""))
            raise ValueError(
                f"{location} has no {problem_name!r}. Every row needs one. For merged "
                f"cells, {RECIPE_ADVICE}"
            )
        # Whether some problems have several candidates, and whether most have.
        is_item_id = is_constant_within(items, problems)
        self.has_problems = bool(problem_name) and not is_item_id
        self.is_grouped = self.has_problems and stats.forms_groups(problems, items)
        # What a skipped column is constant within. With no problems, a crowd's items.
        self.group_ids: Ids = problems if self.is_grouped else parser.get_ids(None)
        if self.is_long and not self.is_grouped:
            self.group_ids = items
        # What a rank is a rank within: a problem, and in the long layout a voter too.
        self.rank_groups: Ids = problems
        if self.is_long:
            voters = parser.get_ids(self.roles[Role.VOTER])
            self.rank_groups = list(zip(problems, voters, strict=True))

        self.columns = []
        for name in names:
            role, reason = self.classify_column(name)
            preview = table.format_preview(name)
            self.columns.append(ColumnInfo(name, role, reason, preview))
        if Role.CANDIDATE not in self.roles:
            self.assign_candidate_role(usable_names)

    def get_names(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]

    def classify_column(self, name: str) -> tuple[Role, str]:
        """Return the role of column `name`, and the reason for it."""
        parser, options = self.parser, self.options
        if name in self.skipped_names:
            return Role.SKIPPED, "by --skip"
        if name not in parser.table.columns:  # a key of the official layout
            if parser.table.ignored_keys[name] and not options.verifiers:
                return Role.AMBIGUOUS, "a list that may hold scores"
            return Role.SKIPPED, "not a verifier"
        for role, role_name in self.roles.items():
            if name == role_name:
                return self.verify_role(name, role)
        # A glob does not take free text. In the long layout, names are voters'.
        is_listed = name in self.listed_names and parser.may_hold_votes(name)
        if (is_listed or name in self.declared_names) and not self.is_long:
            return Role.VERIFIER, ""

        role, reason = self.infer_role(name)
        is_unlisted = options.verifiers or Role.VOTE in options.roles
        if is_unlisted and role in (Role.VERIFIER, Role.AMBIGUOUS):
            return Role.SKIPPED, "not listed"
        return role, reason

    def verify_role(self, name: str, role: Role) -> tuple[Role, str]:
        """Give column `name` the `role` of its name, if its values are consistent."""
        parser = self.parser
        is_declared = role in self.options.roles or name == RECORD_COLUMN
        if role is Role.CANDIDATE and not (self.is_long or self.is_candidate_id(name)):
            if is_declared:
                raise ValueError(
                    f"--candidate: {name!r} repeats within a problem. If each row is "
                    "one vote, add --voter and --vote in place of --verifiers"
                )
            role = Role.AMBIGUOUS_ID if self.may_be_problem(name) else Role.AMBIGUOUS
            return role, "the id repeats; see --voter"
        if role is Role.PROBLEM and self.has_problems and not is_declared:
            if not self.is_grouped:
                return Role.AMBIGUOUS, "most problems have one candidate"
            if naming.normalize_name(name) == "task":
                return Role.AMBIGUOUS_ID, "is it the problem, or a topic?"
        if role is Role.VOTE and not is_declared:
            is_class_name = naming.normalize_name(name) in ("label", "answer")
            has_classes = is_class_name and len(parser.get_distinct_values(name)) > 2
            if parser.is_text(name) or has_classes:
                return Role.AMBIGUOUS, "words or classes, not votes or ratings"
            reason = self.explain_non_scores(name)
            if reason and not match_names(self.options.reverse, [name]):
                return Role.AMBIGUOUS, reason
        return role, ""

    def infer_role(self, name: str) -> tuple[Role, str]:
        """Classify column `name`, which no option or role name accounts for."""
        parser, category = self.parser, categorize_name(name)
        is_text = parser.is_text(name)
        if parser.has_lists(name):
            return Role.AMBIGUOUS, "lists in cells"
        if self.is_long and is_text and self.splits_items(name):
            return Role.AMBIGUOUS_ID, "it splits an item's votes into groups"
        if naming.is_size_name(name):
            return Role.SKIPPED, "a size"
        if is_text and naming.matches_pattern(name, naming.FREE_TEXT_PATTERN):
            return Role.SKIPPED, "text"
        if any(naming.find_role_names(role, [name]) for role in self.options.roles):
            return Role.SKIPPED, "another column has its role"

        reason = self.explain_name(name) or self.explain_non_scores(name)
        is_voter = naming.is_voter_name(name) and not self.is_long
        if is_voter:
            reason = "if it is who voted, add --voter"
        if (is_text or reason) and self.may_be_problem(name):
            return Role.AMBIGUOUS_ID, reason if is_voter else "it groups the rows"
        cells = parser.table.iterate_cells(name)
        is_constant = is_constant_within(cells, self.group_ids)
        may_vote = not (is_text or reason or self.is_long)
        # One problem's votes may all agree by chance.
        if may_vote and (not is_constant or len(parser.get_distinct_values(name)) <= 2):
            return Role.VERIFIER, ""
        if is_constant:
            return Role.SKIPPED, "one value for each problem"
        filled_cells = [cell for cell in parser.table.get_cells(name) if cell]
        is_nearly_unique = is_unique(filled_cells, stats.NEARLY_ALL)
        is_free_text = is_text and is_nearly_unique
        if is_free_text and not self.is_long and parser.has_verdicts_in_text(name):
            return Role.AMBIGUOUS, "text: extract any verdicts first"
        if (is_text or naming.is_id_name(name)) and is_nearly_unique:
            return Role.SKIPPED, "text" if is_text else "an id"
        is_topic = category is Category.TOPIC and self.has_problems
        if is_topic and stats.is_contiguous(filled_cells):
            return Role.AMBIGUOUS_ID, "problem ids restart: make them unique"
        if is_voter and len(self.listed_names) == 1:  # that one may be the vote
            return Role.AMBIGUOUS_ID, reason
        default_reason = "repeated words" if is_text else "scores beside the vote"
        return Role.AMBIGUOUS, reason or default_reason

    def explain_name(self, name: str) -> str:
        """Return why the `name` of a column may be no verifier's, or else ""."""
        category = categorize_name(name)
        if category is Category.LABEL and naming.is_id_name(name):
            category = Category.ID
        if category is Category.LABEL and not self.parser.is_binary(name):
            if self.parser.is_text(name):
                return "repeated words"
            return "numbers, but are they a verifier's?"
        return f"its name suggests {category}" if category else ""

    def explain_non_scores(self, name: str) -> str:
        """Return why the numbers in column `name` may be no scores, or else ""."""
        values = self.parser.get_column(name).values
        may_be_index = name != self.roles.get(Role.VOTE)
        return stats.explain_non_scores(values, self.rank_groups, may_be_index)

    def is_candidate_id(self, name: str) -> bool:
        pairs = zip(self.problems, self.parser.get_ids(name), strict=True)
        return is_unique([pair for pair in pairs if pair[1]])

    def may_be_problem(self, name: str) -> bool:
        """Return whether column `name` groups candidates, finer than any problem."""
        category = categorize_name(name)
        is_id = category is Category.ID or naming.normalize_name(name) == "task"
        if Role.PROBLEM in self.options.roles or (category and not is_id):
            return False
        ids = self.parser.get_ids(name)
        if self.has_problems:
            is_nested = is_constant_within(self.problems, ids)
            if not is_nested or len(set(ids)) <= len(set(self.problems)):
                return False
        elif len(set(ids)) < (2 if is_id else 3):  # two words are verdicts, or a split
            return False
        if self.is_long and not is_constant_within(ids, self.item_ids):
            return Role.PROBLEM not in self.roles and not is_unique(ids)
        return stats.forms_groups(ids, self.item_ids)

    def splits_items(self, name: str) -> bool:
        """Return whether column `name` splits an item's rows into groups of votes."""
        ids = self.parser.get_ids(name)
        indices = [i for i, text in enumerate(ids) if text]
        groups = [(self.item_ids[i], ids[i]) for i in indices]
        is_split = len(set(groups)) > len({item for item, _ in groups})
        return is_split and stats.forms_groups(groups, indices)

    def names_candidates(self, name: str) -> bool:
        """Return whether column `name` has the same names in each problem."""
        is_judge = naming.matches_pattern(name, naming.JUDGE_PATTERN)
        is_free_text = naming.matches_pattern(name, naming.FREE_TEXT_PATTERN)
        if is_judge or is_free_text or not self.parser.is_text(name):
            return False
        ids = self.parser.get_ids(name)
        period = len(set(ids))
        if "" in ids or 2 * period > len(ids) or not self.is_candidate_id(name):
            return False
        # A few words in varying order, such as "win" and "lose", may be verdicts.
        may_be_verdicts = self.parser.may_hold_votes(name) or categorize_name(name)
        is_system = naming.matches_pattern(name, naming.SYSTEM_PATTERN)
        return is_system or ids[period:] == ids[:-period] or not may_be_verdicts

    def find_candidate_name(self, usable_names: list[str]) -> str | None:
        """Return a text column such as `model`, if only it can name the candidates."""
        has_panel = len(self.get_names(Role.VERIFIER)) >= 2
        if not (self.is_grouped and has_panel):
            return None
        unused_names = self.get_names(Role.AMBIGUOUS, Role.SKIPPED)
        names = [
            n for n in unused_names if n in usable_names and self.names_candidates(n)
        ]
        return names[0] if len(names) == 1 else None

    def find_row_id_name(self, usable_names: list[str]) -> str | None:
        """Return the column that identifies the rows of a table with no problems."""
        names = self.get_names(Role.PROBLEM)
        for name in self.get_names(Role.SKIPPED):
            if name in usable_names and naming.is_id_name(name):
                ids = [text for text in self.parser.get_ids(name) if text]
                if ids and is_unique(ids, stats.NEARLY_ALL):
                    names.append(name)
        for name in names:  # `comment_id` is better than a row number, or a prompt
            if naming.matches_pattern(name, naming.ID_PATTERN):
                return name
        return names[0] if names else None

    def assign_candidate_role(self, usable_names: list[str]) -> None:
        """Make an unused column the candidate, if it identifies the rows."""
        if self.has_problems or self.is_long:
            name = self.find_candidate_name(usable_names)
        else:
            name = self.find_row_id_name(usable_names)
        for k, column in enumerate(self.columns):
            if column.name == name and column.role is not Role.PROBLEM:
                self.roles[Role.CANDIDATE] = column.name
                self.columns[k] = column._replace(role=Role.CANDIDATE, reason="")
