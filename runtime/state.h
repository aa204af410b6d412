/* A library's state: the objects that its named variables reach, which outlast a call. A call that changes it is a
 * transaction, which runs alone. */
#pragma once

/* Within the call, since it allocates. */
void rt_state_begin(void);
/* Takes what the variables now reach out of the call's ledger, and frees what they no longer do. */
void rt_state_commit(void);
/* Gives every variable the value that it had at the beginning. Before the call's ledger is cleared. */
void rt_state_roll_back(void);
