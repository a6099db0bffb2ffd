package web

import "github.com/gitopsim/gitopsim/sim"

// clusterInfo holds the choices for the form that creates an Application, and the cluster's notices and lab.
type clusterInfo struct {
	Projects []string `json:"projects"`
	// Servers maps each cluster's name to its address.
	Servers      map[string]string `json:"servers"`
	Repositories []string          `json:"repositories"`
	Notices      []string          `json:"notices"`
	Lab          *sim.Lab          `json:"lab,omitempty"`
}

func getClusterInfo(cluster *sim.Cluster) (clusterInfo, error) {
	projects, err := projectNames(cluster.ArgoCD())
	if err != nil {
		return clusterInfo{}, err
	}
	lab, _ := cluster.Lab() // the only error is that there is no lab
	tools := cluster.ToolAPI()
	return clusterInfo{Projects: projects, Servers: tools.Servers(), Repositories: tools.Repositories(), Notices: cluster.Notices(), Lab: lab}, nil
}
