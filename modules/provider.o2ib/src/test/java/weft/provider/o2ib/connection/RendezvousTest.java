package weft.provider.o2ib.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.wire.Composer.patched;
import static weft.provider.o2ib.wire.Composer.sink;

import java.io.IOException;
import java.net.ProtocolException;
import java.util.Arrays;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.provider.o2ib.World;
import weft.provider.o2ib.wire.Composer;
import weft.provider.o2ib.wire.MessageType;
import weft.provider.o2ib.wire.O2ibWire;

/** The rendezvous against a scripted peer, and what is refused. */
class RendezvousTest {
    private Scene scene;
    private Composer peer;

    @BeforeEach
    void open() throws IOException {
        scene = new Scene(O2ibWire.VERSION_2);
        peer = scene.peer;
    }

    @AfterEach
    void close() {
        scene.close();
    }

    private long startPut() throws IOException {
        scene.send(1, 8192);
        return scene.lastSent().requestCookie();
    }

    private long startFetch() throws IOException {
        scene.holding = true;
        scene.receive(peer.putRequest(peer.put(8192), 5));
        scene.connection.receivePath.fetch(scene.held.remove(), World.segment(8192, 0), 0, 8192, scene.record, 0);
        scene.pump();
        return scene.lastSent().sinkCookie();
    }

    @Test
    void theSizeChoosesBetweenImmediateAndRendezvous() throws IOException {
        scene.send(1, 3976);
        scene.send(1, 3977);

        assertThat(scene.sent()).containsExactly("IMMEDIATE[0]", "PUT_REQ[0]");
        assertThat(scene.pair.sent.getFirst()).hasSize(4096);
    }

    @Test
    void aPutFillsTheFragmentsInOrderAndNoMore() throws IOException {
        scene.receive(peer.putAck(startPut(), 9, sink(100, 0, 4096, 7)));

        assertThat(scene.pair.writes).containsExactly("100@10000", "4096@50000", "7@70000");
        assertThat(scene.lastSent().replyCookie()).isEqualTo(9);
        assertThat(scene.lastSent().status()).isEqualTo(4203);
        assertThat(scene.outcomes).containsExactly(4203);
        assertThat(scene.detail("reserved")).isEqualTo("8");
    }

    @Test
    void aGetIsAnsweredWithWhatTheSourceHas() throws IOException {
        scene.holding = true;
        scene.receive(peer.getRequest(8192, 6, sink(4096, 4096)));
        scene.connection.receivePath.serve(scene.held.remove(), World.segment(5000, 0), 0, 5000, scene.record);
        scene.pump();

        assertThat(scene.pair.writes).containsExactly("4096@10000", "904@30000");
        assertThat(scene.sent()).containsExactly("GET_DONE[1]");
        assertThat(scene.lastSent().status()).isEqualTo(5000);
    }

    @Test
    void aGetThatThePeerHoldsDoesNotKeepItsPutFromASink() throws IOException {
        int length = O2ibWire.LARGEST_PAYLOAD;
        scene.connection.get(scene.own.get(length), World.segment(length, 0), 0, length, scene.record);
        scene.pump();

        startFetch();

        assertThat(scene.sent()).containsExactly("GET_REQ[0]", "PUT_ACK[0]");
    }

    @Test
    void aPutNakIsASuccessAndFreesTheReservedBuffer() throws IOException {
        long cookie = startPut();
        assertThat(scene.detail("reserved")).isEqualTo("7");

        scene.receive(peer.completion(MessageType.PUT_NAK, cookie, 0));

        assertThat(scene.outcomes).containsExactly(0);
        assertThat(scene.detail("reserved")).isEqualTo("8");
    }

    @ParameterizedTest
    @ValueSource(ints = {8192, -5})
    void theCreditOfAPutRequestReturnsWithItsPutDone(int status) throws IOException {
        long cookie = startFetch();
        assertThat(scene.sent()).containsExactly("PUT_ACK[0]");
        assertThat(scene.books()).isEqualTo("c=8 o=0");

        scene.receive(peer.completion(MessageType.PUT_DONE, cookie, status));

        assertThat(scene.books()).isEqualTo("c=8 o=1");
        assertThat(scene.outcomes).containsExactly(status);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            0,   0x45726963, magic
            4,   0x00d10013, unknown version
            4,   0x00d10011, another version
            4,   0x00d90012, unknown type
            4,   0x00c00012, CONNREQ on an established
            8,   125,        length 125
            8,   -1,         length 4294967295
            8,   119,        120 is the least
            12,  1,          checksum
            16,  0,          NID
            32,  0,          NID
            24,  0x2223,     stale stamp
            40,  0,          stale stamp
            72,  4,          kind 4
            72,  2,          payload length 4
            76,  5,          payload length 5
            76,  -1,         payload length -1
            """)
    void aBadFieldIsRefused(int offset, int value, String complaint) {
        assertRefused(patched(peer.immediate(0), offset, value), complaint);
    }

    @Test
    void badLengthsAreRefused() {
        assertRefused(Arrays.copyOf(peer.noop(0), 47), "less than a header");
        assertRefused(peer.putRequest(peer.put((1 << 20) + 1), 5), "payload length");
        assertRefused(peer.putRequest(peer.get(8192), 5), "kind 2");
        assertRefused(peer.getRequest((1 << 20) + 1, 6, sink(1)), "sink length");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, -1, 2, 258})
    void aBadFragmentCountIsRefused(int count) throws IOException {
        assertRefused(patched(peer.putAck(startPut(), 9, sink(8192)), 68, count), count + " fragments");
    }

    @Test
    void aSinkBeyondWhatWasAgreedIsRefused() throws IOException {
        assertRefused(peer.putAck(startPut(), 9, sink(new int[201])), "200 were agreed");
        assertRefused(peer.putAck(startPut(), 9, sink(8192, 1)), "sink of 8193");
        assertRefused(peer.putAck(startPut(), 9, sink(-1, 2)), "sink of 4294967297");
        assertThat(scene.pair.writes).isEmpty();
    }

    @Test
    void aCookieMustNameAWaitingTransferOfTheRightType() throws IOException {
        long cookie = startPut();
        assertRefused(peer.putAck(cookie + 1, 9, sink(8192)), "cookie");
        assertRefused(peer.completion(MessageType.GET_DONE, cookie, 0), "cookie");
        scene.receive(peer.completion(MessageType.PUT_NAK, cookie, 0));
        assertRefused(peer.completion(MessageType.PUT_NAK, cookie, 0), "cookie");
        startPut();
        assertRefused(peer.completion(MessageType.PUT_NAK, cookie, 0), "cookie");
    }

    @ParameterizedTest
    @ValueSource(ints = {8191, 8193})
    void aPutDoneMustCountExactlyWhatWasAskedFor(int status) throws IOException {
        assertRefused(peer.completion(MessageType.PUT_DONE, startFetch(), status), "status " + status);
    }

    @Test
    void aPeerThatAsksFasterThanItTakesAnswersIsRefused() throws IOException {
        scene.pair.holdingCompletions = true;
        byte[] request = peer.getRequest(8192, 6, sink(8192));

        assertThatThrownBy(() -> {
                    for (int i = 0; i < 100; i++) {
                        scene.receive(request);
                    }
                })
                .isInstanceOf(ProtocolException.class);
        assertThat(scene.connection.transferCount()).isLessThanOrEqualTo(24);
    }

    private void assertRefused(byte[] message, String complaint) {
        assertThatThrownBy(() -> scene.receive(message))
                .isInstanceOf(ProtocolException.class)
                .hasMessageContaining(complaint);
    }
}
