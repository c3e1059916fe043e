"""The store's own tests and the state machine, on PostgreSQL."""

from tests.system.databases import database, new_place
from tests.test_state_machine import test_any_run_of_changes_answers_as_a_fresh_load
from tests.test_store import *
