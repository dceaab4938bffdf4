DROP TABLE enabled_games;
