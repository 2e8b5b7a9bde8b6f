package web

func (s *server) addDashboard() {}
