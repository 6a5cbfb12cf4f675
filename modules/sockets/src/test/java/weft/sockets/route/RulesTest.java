package weft.sockets.route;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.InetAddress;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.Settings;

class RulesTest {
    private static Rules rules(String include, String exclude, String device) {
        return new Rules(
                Settings.of(Map.of("sockets.include", include, "sockets.exclude", exclude, "sockets.device", device)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            local                | none       | auto  | 127.0.0.1    | 80   | shm
            local                | none       | auto  | ::1          | 80   | shm
            local                | none       | auto  | 203.0.113.9  | 80   |
            local:1-79,local:81  | none       | auto  | 127.0.0.1    | 80   |
            *                    | none       | auto  | 127.0.0.1    | 80   | shm
            *                    | none       | auto  | 203.0.113.9  | 80   | verbs
            *                    | none       | shm   | 203.0.113.9  | 80   |
            *                    | *:80       | auto  | 127.0.0.1    | 80   |
            *                    | local      | auto  | 203.0.113.9  | 80   | verbs
            local                | none       | verbs | 127.0.0.1    | 80   | verbs
            203.0.113.8/29:80-90 | none       | auto  | 203.0.113.15 | 90   | verbs
            203.0.113.8/29:80-90 | none       | auto  | 203.0.113.16 | 90   |
            [2001:db8::]/32      | none       | auto  | 2001:db8::7  | 1    | verbs
            [2001:db8::]/0       | none       | auto  | 203.0.113.9  | 1    |
            """)
    void choosesADevice(String include, String exclude, String setting, String peer, int port, String device) {
        Rules rules = rules(include, exclude, setting);
        assertThat(rules.choose(InetAddress.ofLiteral(peer), port).device()).isEqualTo(device);
        if (device != null) {
            assertThat(rules.devicesFor(port)).contains(device);
        }
    }

    @Test
    void aListenerIsNotOpenedToOtherHostsUnasked() {
        assertThat(rules("local,127.0.0.1", "none", "auto").devicesFor(80)).containsExactly("shm");
        assertThat(rules("*", "*:80", "auto").devicesFor(80)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "local,",
                "example.org",
                "1.2.3.4/33",
                "1.2.3.400",
                "*:70000",
                "*:9-8",
                "::1",
                "[x]",
                "local/8"
            })
    void refusesMalformedRules(String text) {
        assertThatThrownBy(() -> rules(text, "none", "auto"))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining("sockets.include");
    }
}
