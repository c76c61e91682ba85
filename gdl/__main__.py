from gdl.cli import program

program()
