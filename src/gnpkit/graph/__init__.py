"""Decision graphs: their nodes, their walk and their variation."""
