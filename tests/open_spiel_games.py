"""Match an example game with OpenSpiel's version of it."""


def matching_sets(game, state, node=0, found=None):
    """OpenSpiel's information state → (our set, its legal actions), where both list branches in one order."""
    found = {} if found is None else found
    if state.is_terminal():
        assert list(game.payoffs[node]) == state.returns()
        return found
    if not state.is_chance_node():
        entry = int(game.node_infoset[node]), state.legal_actions()
        assert found.setdefault(state.information_state_string(), entry) == entry
    for child, action in zip(game.children(node), state.legal_actions(), strict=True):
        matching_sets(game, state.child(action), child, found)
    return found
