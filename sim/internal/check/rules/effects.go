package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gitopsim/gitopsim/apiserver"
	"github.com/gitopsim/gitopsim/sim/internal/check/assume"
	"github.com/gitopsim/gitopsim/sim/internal/check/state"
)

// outages finds the workloads that stay in git, and that lose every pod because they are deleted.
func outages(c *Change) (found []Found) {
	for _, key := range c.Writes.Deleted {
		write, desired := c.Writes.At(key), c.Head.Desired(key)
		if write.Availability == nil || write.Availability.Before == 0 || len(desired) == 0 {
			continue
		}
		workload := desired[len(desired)-1]
		deletedApp := c.deletedAncestor(key)
		if workload.Idle() || workload.Hook != "" || deletedApp == nil && c.keepsItsApp(key, workload.App) && expectsDowntime(workload.Object) {
			continue
		}
		p := state.Problem{
			Rule: state.Outage, Object: key.Ref, Place: workload.Place,
			Cause:  fmt.Sprintf("%s is deleted and created again, so it goes from %d available to none", key.Ref, write.Availability.Before),
			Remedy: "roll the edit out under a new name first, and remove the old workload in a later change",
		}
		if !write.Created {
			p.Cause = fmt.Sprintf("%s is deleted although it stays in git, so it goes from %d available to none", key.Ref, write.Availability.Before)
		}
		if deletedApp != nil {
			p.Cause += fmt.Sprintf(", because %s %s is deleted", deletedApp.Ref.Kind, deletedApp.Name)
			p.Place, p.Related = deletedApp.Manifest.Place, deletedApp.Ref
			p.Remedy = "keep the old name; or, in an earlier change, " + deletedApp.Wording.KeepOnDeletion
		} else if old := c.Base.Desired(key); !c.keepsItsApp(key, workload.App) && len(old) > 0 && old[0].App.Role != state.Root {
			p.Remedy = "in an earlier change, " + old[0].App.Wording.KeepOnMove + ", so that its old app leaves it to the new one"
		} else if c.isForced(key) {
			p.Cause += forcedCause
		}
		found = append(found, Found{workload.App, p})
	}
	return found
}

const forcedCause = ": its update is refused, and force deletes whatever cannot be updated"

func (c *Change) isForced(key state.Key) bool {
	return slices.ContainsFunc(c.Head.Desired(key), func(d state.Desired) bool { return slices.Contains(d.App.Forced, key.Ref) })
}

func (c *Change) keepsItsApp(key state.Key, app *state.App) bool {
	return slices.ContainsFunc(c.Base.Desired(key), func(old state.Desired) bool { return old.App.Ref == app.Ref })
}

// deletedAncestor returns the topmost app above an object in the base that the change deletes, or nil.
func (c *Change) deletedAncestor(key state.Key) (topmost *state.App) {
	for _, desired := range c.Base.Desired(key) {
		for app := desired.App; app != nil && app.Parent != nil; app = app.Parent {
			if c.wasDeleted(app) {
				topmost = app
			}
		}
	}
	return topmost
}

// expectsDowntime reports whether a workload has no pod for a while at any update, as git asks.
func expectsDowntime(workload state.Object) bool {
	strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "strategy", "type")
	replicas, given, _ := unstructured.NestedInt64(workload.Object, "spec", "replicas")
	return strategy == "Recreate" || workload.Ref.Kind == "StatefulSet" && (!given || replicas == 1)
}

// dataKinds has the kinds whose deletion takes data with it, as GROUP/KIND.
var dataKinds = []string{
	"/PersistentVolumeClaim", "/Namespace", "apps/StatefulSet",

	"postgresql.cnpg.io/Cluster", "acid.zalan.do/postgresql", "postgres-operator.crunchydata.com/PostgresCluster", "stackgres.io/SGCluster",
	"pgv2.percona.com/PerconaPGCluster", "pxc.percona.com/PerconaXtraDBCluster", "psmdb.percona.com/PerconaServerMongoDB", "ps.percona.com/PerconaServerMySQL",
	"k8s.mariadb.com/MariaDB", "k8s.mariadb.com/Database", "mysql.oracle.com/InnoDBCluster", "moco.cybozu.com/MySQLCluster", "planetscale.com/VitessCluster",
	"mongodbcommunity.mongodb.com/MongoDBCommunity", "mongodb.com/MongoDB", "pingcap.com/TidbCluster", "crdb.cockroachlabs.com/CrdbCluster",
	"clickhouse.altinity.com/ClickHouseInstallation", "cassandra.datastax.com/CassandraDatacenter", "k8ssandra.io/K8ssandraCluster", "scylla.scylladb.com/ScyllaCluster",
	"elasticsearch.k8s.elastic.co/Elasticsearch", "opensearch.opster.io/OpenSearchCluster", "couchbase.com/CouchbaseCluster",
	"kafka.strimzi.io/Kafka", "kafka.strimzi.io/KafkaNodePool", "kafka.strimzi.io/KafkaTopic", "rabbitmq.com/RabbitmqCluster",
	"redis.redis.opstreelabs.in/Redis", "redis.redis.opstreelabs.in/RedisCluster", "redis.redis.opstreelabs.in/RedisReplication", "databases.spotahome.com/RedisFailover",
	"minio.min.io/Tenant", "ceph.rook.io/CephCluster", "ceph.rook.io/CephBlockPool", "ceph.rook.io/CephFilesystem", "ceph.rook.io/CephObjectStore",
	"objectbucket.io/ObjectBucketClaim", "longhorn.io/Volume",
	"rds.services.k8s.aws/DBInstance", "rds.services.k8s.aws/DBCluster", "rds.aws.upbound.io/Instance", "rds.aws.upbound.io/Cluster",
	"sql.cnrm.cloud.google.com/SQLInstance", "sql.gcp.upbound.io/DatabaseInstance",
	"rds.aws.crossplane.io/DBInstance", "rds.aws.crossplane.io/DBCluster", "database.aws.crossplane.io/RDSInstance",
	"dbforpostgresql.azure.upbound.io/FlexibleServer", "dbformysql.azure.upbound.io/FlexibleServer",
	"dynamodb.services.k8s.aws/Table", "dynamodb.aws.upbound.io/Table",
	"s3.services.k8s.aws/Bucket", "s3.aws.upbound.io/Bucket", "s3.aws.crossplane.io/Bucket",
	"storage.cnrm.cloud.google.com/StorageBucket", "storage.gcp.upbound.io/Bucket", "storage.azure.upbound.io/Account",
}

// isDataKind also knows the namespaced twins of Crossplane's kinds, whose groups have a further ".m".
func isDataKind(ref apiserver.Ref) bool {
	return slices.Contains(dataKinds, strings.Replace(ref.Group, ".m.", ".", 1)+"/"+ref.Kind)
}

// keepsCloudResource reports whether an object tells Crossplane, Config Connector or ACK to leave its cloud resource
// in place when it is deleted.
func keepsCloudResource(object apiserver.Object) bool {
	custom, isCustom := object.(*unstructured.Unstructured)
	if !isCustom {
		return false
	}
	policy, _, _ := unstructured.NestedString(custom.Object, "spec", "deletionPolicy")
	actions, _, _ := unstructured.NestedStringSlice(custom.Object, "spec", "managementPolicies")
	annotations := custom.GetAnnotations()
	return policy == "Orphan" || len(actions) > 0 && !slices.Contains(actions, "*") && !slices.Contains(actions, "Delete") ||
		annotations["cnrm.cloud.google.com/deletion-policy"] == "abandon" || annotations["services.k8s.aws/deletion-policy"] == "retain"
}

// deletions finds the objects that hold data, and that the change deletes or has a waiting sync delete.
func deletions(c *Change) (found []Found) {
	if c.Base == nil {
		return nil
	}
	for _, key := range c.Writes.Deleted {
		if old := c.Base.Live(key); old != nil && c.holdsData(key, old) {
			found = append(found, c.deletion(key))
		}
	}
	for _, pending := range c.pendingPrunes() {
		if key := (state.Key{Server: pending.App.Server, Ref: pending.Ref}); c.holdsData(key, pending.Unstructured) {
			f := c.deletion(key)
			f.Cause += ", as soon as the sync gets that far"
			found = append(found, f)
		}
	}
	return found
}

func (c *Change) holdsData(key state.Key, object apiserver.Object) bool {
	if owners := object.GetOwnerReferences(); len(owners) > 0 && owners[0].Kind == "Pod" {
		return false // the claim of an ephemeral volume
	}
	if isDataKind(key.Ref) && !keepsCloudResource(object) || c.Config.Protects(key.Ref.GroupKind()) {
		return true
	}
	cluster := c.Base.Clusters[key.Server]
	// Gatekeeper deletes the CRD of some constraints with their template, which is how a policy is retired.
	if assume.Type(key.Ref.Kind) != assume.CRD || strings.HasSuffix(key.Ref.Name, "."+apiserver.ConstraintsGroup) {
		return false
	}
	crd, err := cluster.Unstructured(object, "")
	return err == nil && len(cluster.List(schema.ParseGroupKind(assume.Defines(state.Object{Ref: key.Ref, Unstructured: crd}).Name), "")) > 0
}

func (c *Change) deletion(key state.Key) Found {
	p := state.Problem{
		Rule: state.Deletion, Object: key.Ref, Cause: fmt.Sprintf("%s will be deleted, with its data", key.Ref),
		Remedy: "if it is meant to go, list the finding under accept in .gitopsim.yaml",
	}
	if desired := c.Base.Desired(key); len(desired) > 0 {
		if c.isForced(key) {
			p.Cause, p.Remedy = p.Cause+forcedCause, "undo the edit, or turn force off and move the data to a new object; "+p.Remedy
		} else if keep := desired[len(desired)-1].App.Wording.KeepData; keep != "" {
			p.Remedy = "to keep it, " + keep + " in an earlier change; " + p.Remedy
		}
		if p.Place = desired[0].Place; desired[0].Hook != "" {
			p.Cause += ": it is a hook, and is created anew at each sync"
		} else if app := c.deletedAncestor(key); app != nil {
			p.Cause, p.Related = p.Cause+fmt.Sprintf(", because %s %s is deleted", app.Ref.Kind, app.Name), app.Ref
		}
		return Found{desired[0].App, p}
	}
	// No app deploys it, so it goes with something else. The finding is given to an app in the same namespace.
	p.Cause = fmt.Sprintf("%s will be deleted by the %s, with its data", key.Ref, c.Writes.At(key).DeletedBy)
	namespace := cmp.Or(key.Ref.Namespace, key.Ref.Name)
	neighbours := slices.DeleteFunc(slices.Clone(c.Base.Apps), func(app *state.App) bool {
		return app.Server != key.Server || app.Namespace != namespace && !slices.ContainsFunc(app.Objects, func(o state.Object) bool { return o.Ref.Namespace == namespace })
	})
	if i := slices.IndexFunc(neighbours, func(app *state.App) bool { return c.editsOf(app.Ref).reached() }); i >= 0 {
		return Found{neighbours[i], p}
	}
	return Found{append(neighbours, c.Base.Apps[0])[0], p}
}
