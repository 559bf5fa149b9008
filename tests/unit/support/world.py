"""A simulated cluster that carries out the servers' steps of real plans, and knows the truth that surveys only hint at.

It asserts the rules of safety as it goes. A step that a real host would fail, by a timeout or a refusal, ends the run.
"""

import itertools
from dataclasses import dataclass, field

import yaml
from ansible_collections.slipway.k8s.plugins.module_utils._model.cluster import Member as SurveyedMember
from ansible_collections.slipway.k8s.plugins.module_utils._model.component import State
from ansible_collections.slipway.k8s.plugins.module_utils._model.record import Bootstrap, NodeRecord
from ansible_collections.slipway.k8s.plugins.module_utils._model.survey import Survey
from ansible_collections.slipway.k8s.plugins.plugin_utils._plan.state.tasks import Task
from unit.support import builders, roles

# Promotion and the marker are one step, which can be cut off between the two. This is its second half.
JOIN_MARK = "join_mark"
# The steps that bear on keys and quorum. World has a method of each one's name.
SIMULATED = {
    Task.PROVISION,
    Task.KEYS_SHARE,
    Task.KEYS_RECEIVE,
    Task.ETCD_CONFIG,
    Task.ETCD_START,
    Task.ETCD_WAIT,
    Task.ETCD_BOOTSTRAPPED,
    Task.JOIN_ANNOUNCE,
    Task.JOIN_START,
    Task.JOIN_PROMOTE,
    Task.CONTROL_PLANE_START,
    Task.CONTROL_PLANE_WAIT,
    Task.IDENTITY,
    Task.RESTART,
}


def _steps_of_site():
    for play in yaml.safe_load((roles.ROOT / "playbooks/site.yml").read_text()):
        for role in play.get("roles", ()):
            yield from roles.steps_of(role)
        for task in play.get("tasks", ()):
            if imported := task.get("ansible.builtin.import_role"):
                yield from roles.steps_of(imported["name"], imported.get("tasks_from", "main"))


ORDER = [step for step in dict.fromkeys(_steps_of_site()) if step in SIMULATED]
JOIN = roles.steps_of("server", "join")
assert set(ORDER) == SIMULATED, "site.yml does not ask for every simulated step"


def in_order(servers, joiners):
    """Pairs of step and host. A step runs on all servers before the next, but servers join one at a time."""
    for joining, steps in itertools.groupby(ORDER, JOIN.__contains__):
        if joining:
            for name, step in itertools.product(joiners, steps):
                yield step, name
                if step == Task.JOIN_PROMOTE:
                    yield JOIN_MARK, name
        else:
            yield from itertools.product(steps, servers)


class Failed(Exception):
    pass


@dataclass
class Server:
    record: NodeRecord = field(default_factory=NodeRecord)
    ca: str = ""
    bootstrap: Bootstrap | None = None
    bootstrapped: bool = False
    # Whose data its log holds: a bootstrap's token, and a member's ID.
    wal: tuple | None = None
    # What etcd would start from if it had no log.
    config: tuple | None = None
    announced: int | None = None
    running: bool = False
    components: dict = field(default_factory=dict)
    known_servers: list = field(default_factory=list)


@dataclass
class Member:
    id: int
    learner: bool = False
    started: bool = False


def peer_url(name):
    return f"https://{builders.address(name)}:2380"


def client_url(name):
    return f"https://{builders.address(name)}:2379"


class World:
    def __init__(self, names):
        self.servers = {name: Server() for name in names}
        self.clusters = {}
        # The token of the cluster on which an API server may have run.
        self.served = None
        self.ids = itertools.count(1)
        self.unreachable = set()
        self.variables = {}

    def has_data(self, token, name):
        member = self.clusters[token].get(name)
        return bool(member) and self.servers[name].wal == (token, member.id)

    def voters(self, token):
        return [name for name, member in self.clusters[token].items() if not member.learner]

    def up(self, token, name):
        return self.has_data(token, name) and self.servers[name].running and name not in self.unreachable

    def majority(self, token, test):
        return 2 * sum(test(token, name) for name in self.voters(token)) > len(self.voters(token))

    def healthy(self, name):
        token = (self.servers[name].wal or [None])[0]
        return bool(token) and self.up(token, name) and self.majority(token, self.up) and name in self.voters(token)

    def whole(self):
        return all(self.healthy(name) and server.bootstrapped for name, server in self.servers.items()) and bool(
            self.served
        )

    def wipe(self, name):
        self.servers[name] = Server()
        if not any(server.ca for server in self.servers.values()):
            self.served = None

    def survey(self, name):
        server = self.servers[name]
        if name in self.unreachable:
            return Survey()
        if not server.record:
            return builders.fresh(name)
        return builders.fresh(
            name,
            record=server.record,
            ca=server.ca,
            bootstrap=server.bootstrap,
            bootstrapped=server.bootstrapped,
            wal=bool(server.wal),
            known_servers=server.known_servers,
            components={
                component: State(running=digest, last_healthy=digest, active=server.running)
                for component, digest in server.components.items()
            },
            members=self.members(server.wal[0]) if self.healthy(name) else [],
        )

    def members(self, token):
        """etcd learns a member's name and client URL when it first starts."""
        return [
            SurveyedMember(
                id=name,
                name=name if member.started else "",
                peer_url=peer_url(name),
                client_url=client_url(name) if member.started else "",
                learner=member.learner,
            )
            for name, member in self.clusters[token].items()
        ]

    def run(self, limit=None, steps=None):
        """Plans and carries out one run, which is killed after so many steps. Returns the plan."""
        surveys = {name: self.survey(name) for name in self.servers}
        plan = builders.plan(surveys, self.variables, limit=limit, entropy=f"token-{next(self.ids)}")
        order = in_order(self.servers, plan.groups.get("joiners", ()))
        own = {**plan.steps, plan.lead: {**plan.steps.get(plan.lead, {}), **plan.cluster_steps}}
        own = {name: {**found, JOIN_MARK: found.get(Task.JOIN_PROMOTE)} for name, found in own.items()}
        work = [(step, name) for step, name in order if own.get(name, {}).get(step) and not plan.faults]
        self.lead = plan.lead
        try:
            for step, name in work[:steps]:
                assert step == Task.KEYS_SHARE or limit is None or name in limit, f"{step} on {name}, outside the limit"
                self.perform(step, name, own[name][step].spec)
        except Failed:
            pass
        return plan

    def perform(self, step, name, spec):
        token = self.served
        before = token and (self.majority(token, self.has_data), self.majority(token, self.up))
        getattr(self, step)(name, self.servers[name], spec)
        if token:
            after = (self.majority(token, self.has_data), self.majority(token, self.up))
            assert all(now or not then for then, now in zip(before, after, strict=True)), (
                f"{step} on {name} lost quorum"
            )

    def provision(self, name, server, spec):
        server.record = spec.record

    def keys_share(self, name, server, spec):
        if spec.create:
            assert not any(other.ca for other in self.servers.values()), "a second set of keys"
            server.ca, server.bootstrap = f"ca-{next(self.ids)}", spec.bootstrap

    def keys_receive(self, name, server, spec):
        if not server.ca:
            server.ca, server.bootstrap = self.servers[self.lead].ca, spec.bootstrap
        elif spec.bootstrap and server.bootstrap != spec.bootstrap:
            assert not self.served, "the data of a cluster that has served was set aside"
            assert server.bootstrap.token in spec.abandoned
            server.bootstrap, server.wal, server.config, server.running = spec.bootstrap, None, None, False

    def etcd_config(self, name, server, spec):
        assert spec.arguments["initial_cluster_state"] == "new"
        assert not self.served, "`new` after an API server may have run"
        token = spec.arguments["initial_cluster_token"]
        initial_members = [pair.partition("=")[0] for pair in spec.arguments["initial_cluster"].split(",")]
        members = self.clusters.setdefault(token, {each: Member(next(self.ids)) for each in initial_members})
        assert sorted(members) == sorted(initial_members) == sorted(self.servers)
        assert server.wal or not members[name].started, "a member that has lost its log starts as new"
        server.config = (token, members[name].id)

    def etcd_start(self, name, server, spec):
        assert server.wal or server.config, "etcd starts with no data and no place in a cluster"
        server.wal, server.running = server.wal or server.config, True
        if self.has_data(server.wal[0], name):
            self.clusters[server.wal[0]][name].started = True

    join_start = etcd_start

    def etcd_wait(self, name, server, spec):
        if not self.healthy(name):
            raise Failed

    def etcd_bootstrapped(self, name, server, spec):
        self.etcd_wait(name, server, spec)
        if not all(self.clusters[server.wal[0]][voter].started for voter in self.voters(server.wal[0])):
            raise Failed
        server.bootstrapped = True
        server.components.setdefault("etcd", spec.component.digest)

    def reached(self, spec):
        for name, server in self.servers.items():
            if client_url(name) in spec.access.etcd_endpoints and self.healthy(name):
                return server.wal[0]
        raise Failed

    def join_announce(self, name, server, spec):
        token = self.reached(spec)
        members = self.clusters[token]
        mine = members.get(name)
        if mine and server.announced == mine.id and (server.wal or not mine.started):
            return
        assert not (self.has_data(token, name) and not mine.learner), "a voter's data was set aside"
        server.bootstrap, server.bootstrapped = None, False
        server.wal, server.config, server.running = None, None, False
        stale = [name, *(other for other, _ in spec.also_stale)]
        for other, member in list(members.items()):
            if (other in stale or member.learner) and not self.up(token, other):
                del members[other]
        # Slipway waits for every voter, and etcd takes one learner at a time.
        if any(member.learner or not self.up(token, other) for other, member in members.items()):
            raise Failed
        server.announced = next(self.ids)
        members[name], server.config = Member(server.announced, learner=True), (token, server.announced)

    def join_promote(self, name, server, spec):
        self.clusters[self.reached(spec)][name].learner = False

    def join_mark(self, name, server, spec):
        server.bootstrapped = True
        server.components.setdefault("etcd", spec.component.digest)

    def control_plane_start(self, name, server, spec):
        if server.bootstrapped:
            assert self.served in (None, server.wal[0]), "a second cluster serves"
            self.served = server.wal[0]

    def control_plane_wait(self, name, server, spec):
        self.etcd_wait(name, server, spec)
        server.components.setdefault("kube-apiserver", spec.components[0].digest)

    def identity(self, name, server, spec):
        server.known_servers = sorted({*server.known_servers, *spec.servers})

    def restart(self, name, server, spec):
        token, wanted = server.wal[0], spec.components[0].digest
        others = [other for other in self.voters(token) if other != name]
        if not all(self.up(token, other) for other in others):
            raise Failed
        if server.components["etcd"] != wanted:
            assert len(others) != 1, "etcd restarts on one of two servers"
            server.components["etcd"] = wanted
