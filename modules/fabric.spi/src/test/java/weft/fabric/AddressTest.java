package weft.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading and writing addresses. */
class AddressTest {
    @ParameterizedTest
    @CsvSource({
        "rsocket://10.0.0.2:7471, rsocket, , 10.0.0.2, 7471",
        "o2ib+shm://localhost:0, o2ib, shm, localhost, 0",
        "scm+tcp://[fe80::1%eth0]:65535, scm, tcp, fe80::1%eth0, 65535"
    })
    void roundTrips(String text, String provider, String device, String host, int port) {
        assertThat(Address.parse(text))
                .isEqualTo(new Address(provider, device, host, port))
                .hasToString(text);
    }

    @ParameterizedTest
    @CsvSource({
        "127.0.0.1:7471, names no provider",
        "rsocket://host, names no port",
        "rsocket://[::1], names no port",
        "rsocket://::1:7471, needs brackets",
        "rsocket://:7471, host is missing",
        "rsocket://host:65536, port must be",
        "rsocket://host:http, port must be",
        "rsocket+://host:1, lower-case letters",
        "'rsocket://a\nb:1', a?b"
    })
    void saysWhatIsWrong(String text, String complaint) {
        assertThatThrownBy(() -> Address.parse(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(complaint);
    }
}
