package apiserver

// MaxObjects returns how many objects the cluster can hold, not counting Events.
func (s *Server) MaxObjects() int { return s.config.MaxObjects }
