from gdl.syntax.grammar import grammar

automaton = grammar
