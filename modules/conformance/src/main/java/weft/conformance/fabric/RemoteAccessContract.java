package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.conformance.internal.DeviceTrait.IMMEDIATE_DATA;
import static weft.fabric.Capability.ATOMICS;
import static weft.fabric.Capability.REMOTE_READ;
import static weft.fabric.Capability.REMOTE_WRITE;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import weft.conformance.internal.BufferKind;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.DeviceTrait;
import weft.conformance.internal.Examples;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.device.Access;
import weft.fabric.CompletionKind;
import weft.fabric.EndpointState;
import weft.fabric.Reason;
import weft.fabric.Region;
import weft.fabric.RemoteAccess;
import weft.fabric.RemoteRegion;

/** Remote writes, reads and atomics. */
public abstract class RemoteAccessContract {
    private static final int SPAN = 1 << 19;

    /** A connection, and a region at its far end. */
    record Target(Peer near, Peer far, Region region, RemoteRegion remote) {
        static Target open(FabricRig rig, boolean onServer, int size, Access... rights) throws IOException {
            FabricRig.Link link = onServer ? rig.connect() : rig.connect().reversed();
            Region region = link.far().node.fabric.allocate(size, rights);
            RemoteRegion remote = link.far().endpoint.remote().expose(region);
            return new Target(link.near(), link.far(), region, remote);
        }

        Op write(MemorySegment source, long at) throws IOException {
            return near.post(context -> access().write(source, 0, (int) source.byteSize(), remote, at, context));
        }

        Op read(MemorySegment target, long at) throws IOException {
            return near.post(context -> access().read(target, 0, (int) target.byteSize(), remote, at, context));
        }

        Op fetchAdd(long at, long addend) throws IOException {
            return near.post(context -> access().fetchAdd(remote, at, addend, context));
        }

        RemoteAccess access() {
            return near.endpoint.remote();
        }

        Target claiming(long length, int key) {
            return new Target(near, far, region, new RemoteRegion(remote.address(), length, key));
        }
    }

    private record Range(int offset, int length) {}

    private record Plan(boolean onServer, BufferKind memory, List<Range> ranges) {
        static Arbitrary<Plan> plans() {
            Arbitrary<Range> ranges = Combinators.combine(Examples.sizes(0, SPAN / 2), Examples.sizes(0, SPAN / 2))
                    .as(Range::new);
            return Combinators.combine(
                            Arbitraries.of(true, false),
                            Arbitraries.of(BufferKind.class),
                            ranges.list().ofMaxSize(10))
                    .as(Plan::new);
        }
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void writesLandInOrderAndBeforeALaterSend(FabricRig rig) {
        Examples.forAll(6, Plan::plans, plan -> {
            Target target = Target.open(rig, plan.onServer(), SPAN, Access.REMOTE_WRITE);
            MemorySegment source = Bytes.fill(plan.memory().allocate(target.near().node.fabric, SPAN), 0);
            MemorySegment model = Bytes.zeros(SPAN);
            List<Op> writes = new ArrayList<>();
            for (Range range : plan.ranges()) {
                MemorySegment piece = source.asSlice(writes.size(), range.length());
                model.asSlice(range.offset()).copyFrom(piece);
                writes.add(target.write(piece, range.offset()));
            }
            target.near().send(1);
            target.far().expect(1);
            Bytes.checkEqual(target.region().segment(), model, "first wrong byte");
            for (int i = 0; i < writes.size(); i++) {
                writes.get(i)
                        .expect(CompletionKind.WRITTEN, plan.ranges().get(i).length());
            }
        });
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE, on = IMMEDIATE_DATA)
    void aNotificationUsesOneReceiveInOrderWithMessages(FabricRig rig) throws IOException {
        Target target = Target.open(rig, true, SPAN, Access.REMOTE_WRITE);
        for (int length : new int[] {0, 1, 100_000}) {
            MemorySegment source = Bytes.of(length, length);
            MemorySegment untouched = Bytes.zeros(8);
            target.near().send(3);
            Op write = target.near()
                    .post(context ->
                            target.access().writeAndNotify(source, 0, length, target.remote(), 7, ~length, context));
            target.far().expect(3);
            Op receive = target.far().receive(untouched);
            assertThat(receive.expect(CompletionKind.NOTIFIED, length).value()).isEqualTo(~length);
            Bytes.check(target.region().segment().asSlice(7, length), length);
            Bytes.checkUntouched(untouched);
            write.expect(CompletionKind.WRITTEN, length);
        }
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_READ)
    void readsFetchAnyRange(FabricRig rig) {
        Examples.forAll(6, Plan::plans, plan -> {
            Target target = Target.open(rig, plan.onServer(), SPAN, Access.REMOTE_READ);
            Bytes.fill(target.region().segment(), 0);
            List<FabricRig.Step> checks = new ArrayList<>();
            for (Range range : plan.ranges()) {
                MemorySegment buffer = plan.memory().allocate(target.near().node.fabric, range.length());
                Op read = target.read(buffer, range.offset());
                checks.add(() -> {
                    read.expect(CompletionKind.READ, range.length());
                    Bytes.check(buffer, range.offset());
                });
            }
            for (FabricRig.Step check : checks) {
                check.run();
            }
        });
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {REMOTE_WRITE, REMOTE_READ})
    void aReadSeesEarlierWritesWhileTheTargetMakesNoCall(FabricRig rig) throws IOException {
        Target target = Target.open(rig, true, SPAN, Access.REMOTE_WRITE, Access.REMOTE_READ);
        Node node = target.near().node;
        MemorySegment copy = Bytes.zeros(SPAN);
        target.write(Bytes.of(SPAN, 5), 0);
        Op read = target.read(copy, 0);
        while (!read.done()) {
            assertThat(node.record(node.await(rig.testbed.patienceNanos()))).isPositive();
        }
        read.expect(CompletionKind.READ, SPAN);
        Bytes.check(copy, 5);
    }

    @OnEachFabric(
            value = MESSAGE,
            needs = {REMOTE_WRITE, REMOTE_READ})
    void aClosedArenaFailsARemoteAccess(FabricRig rig) throws IOException {
        MemorySegment freed = Bytes.freed(64);
        for (Attempt attempt : List.<Attempt>of((it, at) -> it.write(freed, at), (it, at) -> it.read(freed, at))) {
            Target target = Target.open(rig, true, 64, Access.REMOTE_WRITE, Access.REMOTE_READ);
            target.read(Bytes.zeros(64), 0).expect(CompletionKind.READ, 64);
            target.far().tell(target.near(), 1);
            attempt.post(target, 0).expectFailure(Reason.BAD_BUFFER);
            Bytes.checkUntouched(target.region().segment());
        }
    }

    @OnEachFabric(value = MESSAGE, needs = ATOMICS, on = DeviceTrait.ATOMICS)
    void atomicsReturnTheOldValue(FabricRig rig) throws IOException {
        Target target = Target.open(rig, true, 64, Access.REMOTE_ATOMIC);
        List<Op> additions = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            additions.add(target.fetchAdd(8, -(1L << 40)));
        }
        Op missed = target.near().post(context -> target.access().compareAndSwap(target.remote(), 16, 1, 2, context));
        Op swapped = target.near().post(context -> target.access().compareAndSwap(target.remote(), 16, 0, -3, context));
        for (int i = 0; i < additions.size(); i++) {
            assertThat(additions.get(i).expect(CompletionKind.ATOMIC).value()).isEqualTo(-i * (1L << 40));
        }
        assertThat(missed.expect(CompletionKind.ATOMIC).value()).isZero();
        assertThat(swapped.expect(CompletionKind.ATOMIC).value()).isZero();
        assertThat(target.region().segment().asSlice(0, 32).toArray(ValueLayout.JAVA_LONG))
                .containsExactly(0, -50 * (1L << 40), -3, 0);
        assertThatThrownBy(() -> target.fetchAdd(4, 1)).isInstanceOf(IllegalArgumentException.class);
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void aWriteThatIsNotAllowedEndsTheConnection(FabricRig rig) throws IOException {
        checkDenials(rig, Access.REMOTE_WRITE, Access.REMOTE_READ, (target, at) -> target.write(Bytes.of(8, 0), at));
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_READ)
    void aReadThatIsNotAllowedEndsTheConnection(FabricRig rig) throws IOException {
        checkDenials(rig, Access.REMOTE_READ, Access.REMOTE_WRITE, (target, at) -> target.read(Bytes.zeros(8), at));
    }

    @OnEachFabric(value = MESSAGE, needs = ATOMICS, on = DeviceTrait.ATOMICS)
    void anAtomicThatIsNotAllowedEndsTheConnection(FabricRig rig) throws IOException {
        checkDenials(rig, Access.REMOTE_ATOMIC, Access.REMOTE_READ, (target, at) -> target.fetchAdd(at, 1));
    }

    @OnEachFabric(value = MESSAGE, needs = REMOTE_WRITE)
    void aRegionWithoutRemoteRightsCannotBeExposed(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Region local = link.near().node.fabric.allocate(64);
        assertThatThrownBy(() -> link.near().endpoint.remote().expose(local))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("REMOTE_WRITE");
        link.near().tell(link.far(), 1);
    }

    private interface Attempt {
        Op post(Target target, long at) throws IOException;
    }

    private static void checkDenials(FabricRig rig, Access needed, Access other, Attempt attempt) throws IOException {
        Target withoutTheRight = Target.open(rig, true, 4096, other);
        expectDenial(withoutTheRight, attempt, 0);
        Bytes.checkUntouched(withoutTheRight.region().segment());

        Target wrongKey = Target.open(rig, true, 4096, needed);
        expectDenial(wrongKey.claiming(4096, wrongKey.remote().key() ^ 0x55), attempt, 0);
        Bytes.checkUntouched(wrongKey.region().segment());

        Target tooShort = Target.open(rig, true, 4096, needed);
        expectDenial(tooShort.claiming(8192, tooShort.remote().key()), attempt, 4096);

        Target freed = Target.open(rig, true, 4096, needed);
        MemorySegment memory = freed.region().segment();
        assertThat(attempt.post(freed, 0).await().failure()).isNull();
        freed.near().tell(freed.far(), 1);
        freed.region().close();
        rig.await("the memory to be freed", () -> !memory.scope().isAlive());
        expectDenial(freed, attempt, 0);
    }

    private static void expectDenial(Target target, Attempt attempt, long at) throws IOException {
        attempt.post(target, at).expectFailure(Reason.ACCESS_DENIED);
        target.near().awaitState(EndpointState.FAILED);
        target.far().receive().expect(CompletionKind.FAILED);
    }
}
