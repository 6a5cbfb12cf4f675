package weft.provider.o2ib.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weft.provider.o2ib.wire.Vectors.A;
import static weft.provider.o2ib.wire.Vectors.B;
import static weft.provider.o2ib.wire.Vectors.FROM_A;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class WireTest {
    private final Composer fromA = new Composer(FROM_A);
    private final Composer fromB = new Composer(FROM_A.mirrored());

    @Test
    void greetingsAndRejectionsMatchTheVectors() throws IOException {
        ConnectMessage request = new ConnectMessage(
                MessageType.CONNREQ, new ConnectionParams(O2ibWire.VERSION_2, 8, 257, A, 0x1111, B, 0));
        ConnectMessage answer = new ConnectMessage(MessageType.CONNACK, FROM_A.mirrored());
        RejectMessage rejection = new RejectMessage(O2ibWire.VERSION_2, RejectMessage.Cause.QUEUE_SIZE, 0x2222, 8, 257);

        assertThat(request.encode(LITTLE_ENDIAN, false)).isEqualTo(Vectors.CONNREQ);
        assertThat(answer.encode(LITTLE_ENDIAN, false)).isEqualTo(Vectors.CONNACK);
        assertThat(rejection.encode(LITTLE_ENDIAN)).isEqualTo(Vectors.REJECT);
        assertThat(ConnectMessage.decode(Arrays.copyOf(Vectors.CONNACK, 196))).isEqualTo(answer);
        assertThat(ConnectMessage.decode(request.encode(BIG_ENDIAN, true))).isEqualTo(request);
        assertThat(RejectMessage.decode(rejection.encode(BIG_ENDIAN))).isEqualTo(rejection);
    }

    @Test
    void aRejectionNeedsSevenBytesAndAKnownReason() {
        assertThat(RejectMessage.decode(Arrays.copyOf(Vectors.REJECT, 7)))
                .isEqualTo(new RejectMessage(O2ibWire.VERSION_2, RejectMessage.Cause.QUEUE_SIZE, 0, 0, 0));
        assertThat(RejectMessage.decode(Arrays.copyOf(Vectors.REJECT, 6))).isNull();
        assertThat(RejectMessage.decode(Composer.patched(Vectors.REJECT, 6, 99)))
                .isNull();
        assertThat(RejectMessage.decode(new byte[148])).isNull();
    }

    @Test
    void theChecksumAddsSignedBytesInEitherOrder() {
        ConnectionParams old = new ConnectionParams(O2ibWire.VERSION_1, 8, 256, A, 0x1111, B, 0x2222);

        assertThat(new Composer(old, LITTLE_ENDIAN, true).noop(7)).isEqualTo(Vectors.NOOP);
        assertThat(new Composer(old, BIG_ENDIAN, true).noop(7)).isEqualTo(Vectors.BIG_NOOP);
        assertThat(Composer.view(Vectors.BIG_NOOP).credits()).isEqualTo(7);
        assertThat(Composer.view(Vectors.BIG_NOOP).version()).isEqualTo(O2ibWire.VERSION_1);
    }

    @Test
    void aChecksumOfUnsignedBytesIsAcceptedToo() {
        assertThat(Composer.view(Vectors.UNSIGNED_NOOP).credits()).isEqualTo(7);
    }

    @Test
    void transfersMatchTheVectors() {
        Composer bigB = new Composer(FROM_A.mirrored(), BIG_ENDIAN, false);

        assertThat(fromA.immediate(1)).isEqualTo(Vectors.IMMEDIATE);
        assertThat(fromA.putRequest(fromA.put(8192), 5)).isEqualTo(Vectors.PUT_REQ);
        assertThat(fromB.putAck(5, 9, Composer.sink(4096, 4096))).isEqualTo(Vectors.PUT_ACK);
        assertThat(bigB.putAck(5, 9, Composer.sink(4096, 4096))).isEqualTo(Vectors.BIG_PUT_ACK);
        assertThat(fromA.completion(MessageType.PUT_DONE, 9, 8192)).isEqualTo(Vectors.PUT_DONE);
        assertThat(fromB.completion(MessageType.PUT_NAK, 5, 0)).isEqualTo(Vectors.PUT_NAK);
        assertThat(fromA.getRequest(8192, 6, Composer.sink(8192))).isEqualTo(Vectors.GET_REQ);
        assertThat(fromB.completion(MessageType.GET_DONE, 6, O2ibWire.NO_MATCH)).isEqualTo(Vectors.GET_DONE);
    }

    @Test
    void aBigEndianSendersCookiesAndLNetHeaderAreNotSwapped() throws IOException {
        O2ibMessage ack = Composer.view(Vectors.BIG_PUT_ACK);
        RdmaDescriptor sink = new RdmaDescriptor();
        ack.checkAddress(FROM_A);
        ack.readDescriptor(sink);

        assertThat(List.of(ack.replyCookie(), ack.sinkCookie())).containsExactly(5L, 9L);
        assertThat(sink).usingRecursiveComparison().isEqualTo(Composer.sink(4096, 4096));
        assertThat(new Composer(FROM_A, BIG_ENDIAN, false).immediate(1))
                .endsWith(Arrays.copyOfRange(Vectors.IMMEDIATE, O2ibWire.BODY, Vectors.IMMEDIATE.length));
    }

    @Test
    void aPingsReplyMatchesTheVectorAndMayBeCutShort() throws IOException {
        assertThat(PingInfo.reply(B, LITTLE_ENDIAN)).isEqualTo(Vectors.PING_REPLY);
        assertThat(PingInfo.interfaces(PingInfo.reply(B, BIG_ENDIAN), 48)).containsExactly("0@lo", "10.0.0.2@o2ib");
        assertThat(PingInfo.interfaces(Vectors.PING_REPLY, 47)).containsExactly("0@lo");
        assertThatThrownBy(() -> PingInfo.interfaces(new byte[48], 48)).isInstanceOf(ProtocolException.class);
    }

    @Test
    void aDamagedMessageIsRefusedOrHarmless() {
        SplittableRandom random = new SplittableRandom(1);
        int refused = 0;
        for (int round = 0; round < 20_000; round++) {
            byte[] bytes = List.of(Vectors.IMMEDIATE, Vectors.GET_REQ, Vectors.BIG_PUT_ACK)
                    .get(round % 3)
                    .clone();
            bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
            bytes = Arrays.copyOf(bytes, bytes.length - (random.nextBoolean() ? 0 : random.nextInt(bytes.length)));
            try {
                readAll(bytes); // Reading past the end would throw something else.
            } catch (ProtocolException _) {
                refused++;
            }
        }
        assertThat(refused).isBetween(10_000, 15_000);
    }

    private static void readAll(byte[] bytes) throws ProtocolException {
        O2ibMessage message = new O2ibMessage(0, MemorySegment.ofArray(bytes), 0);
        MessageType type = message.parse(bytes.length);
        if (type == MessageType.IMMEDIATE) {
            message.checkLNetHeader(type);
            message.copyPayload(MemorySegment.ofArray(new byte[4096]), 0, message.payloadLength());
        } else if (type == MessageType.GET_REQ || type == MessageType.PUT_ACK) {
            message.checkDescriptor(O2ibWire.MOST_FRAGMENTS, 8192);
            message.readDescriptor(new RdmaDescriptor());
        }
    }
}
