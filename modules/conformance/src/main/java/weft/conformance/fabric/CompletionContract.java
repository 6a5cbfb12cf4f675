package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.fabric.EndpointKind.MESSAGE;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Op;
import weft.conformance.rig.Peer;
import weft.fabric.Backpressure;
import weft.fabric.CompletionKind;
import weft.fabric.Endpoint;
import weft.fabric.EndpointOptions;
import weft.fabric.Listener;

/** Completion queues. */
public abstract class CompletionContract {
    @OnEachFabric
    void aQueueRefusesPostsUntilItsCompletionsArePolled(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connectFrom(rig.client().withQueue(3));
        link.near().sendAll(1, 1);
        link.near().receive();
        rig.testbed.sleep(rig.testbed.moment().toNanos());
        expectRefusals(link.near().endpoint, Backpressure.QUEUE_FULL);
        link.far().expect(1);
        link.far().expect(1);
        link.near().tell(link.far(), 1);
    }

    @OnEachFabric
    void stalledEndpointsThatFillAQueueLeaveTheOthersAShare(FabricRig rig) throws IOException {
        Node node = rig.client().withQueue(16);
        Listener unanswered = rig.server().listen();
        for (int stalled = 0; stalled < 2; stalled++) {
            node.connect(unanswered.address(), rig.options).sendMany(8, 1);
        }

        FabricRig.Link healthy = rig.connectFrom(node);
        for (int i = 0; i < 5; i++) {
            healthy.tellBothWays(100);
        }
    }

    @OnEachFabric
    void anEndpointRefusesPostsBeyondItsDepths(FabricRig rig) throws IOException {
        EndpointOptions shallow = rig.options.withSetting("send_depth", "2").withSetting("receive_depth", "3");
        Listener listener = rig.server().listen(shallow);
        Peer near = rig.client().connect(listener.address(), shallow);
        for (int i = 0; i < 3; i++) {
            near.receive();
        }
        near.sendAll(100_000, 1);
        expectRefusals(near.endpoint, Backpressure.ENDPOINT_FULL);
        Peer far = rig.server().accept(listener);
        far.expect(100_000);
        far.expect(1);
        near.tell(far, 7);
    }

    private static void expectRefusals(Endpoint endpoint, Backpressure why) {
        assertThat(endpoint.send(Bytes.zeros(1), 0, 1, 0)).isFalse();
        assertThat(endpoint.receive(Bytes.zeros(1), 0, 1, 0)).isFalse();
        assertThat(endpoint.sendBackpressure()).isEqualTo(why);
        assertThat(endpoint.receiveBackpressure()).isEqualTo(why);
    }

    @OnEachFabric
    void awaitingAloneIsEnoughWhileThePeerMakesNoCall(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        int length = Math.min(rig.provider.limits().message(), Selection.scaled(2 << 20));
        MemorySegment target = Bytes.zeros(length);
        Node server = rig.server();
        link.near().send(length);
        while (link.far().received < length) {
            Op receive = link.far().receive(target);
            rig.promptly("awaiting", () -> server.record(server.await(rig.testbed.patienceNanos())));
            assertThat(receive.done()).isTrue();
            link.far().check(target.asSlice(0, receive.received()));
        }
    }

    @OnEachFabric(MESSAGE)
    void anAwaitEndsWithItsTimeOutOrAnEarlierWakeUp(FabricRig rig) throws IOException {
        Node node = rig.connect().near().node;
        long start = rig.testbed.nanoTime();
        assertThat(node.await(0)).isZero();
        assertThat(node.await(5_000_000)).isZero();
        assertThat(rig.testbed.nanoTime() - start).isGreaterThanOrEqualTo(5_000_000);
        node.queue.wakeUp();
        node.expectEmptyAwait();
    }

    @OnEachFabric
    void manyEndpointsShareAQueue(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        List<FabricRig.Link> links = new ArrayList<>();
        List<Op> receives = new ArrayList<>();
        for (int i = 0; i < 12; i++) {
            links.add(rig.connect(listener));
            receives.add(links.getLast().far().receive());
        }
        for (FabricRig.Link link : links.reversed()) {
            link.near().send(1);
        }
        for (int i = 0; i < links.size(); i++) {
            assertThat(receives.get(i).expect(CompletionKind.RECEIVED, 1).source())
                    .isEqualTo(links.get(i).far().endpoint.id());
        }
        assertThat(links.stream().map(link -> link.far().endpoint.id())).doesNotHaveDuplicates();
    }
}
