import java.io.FileInputStream;
import java.io.PrintStream;
import java.util.Properties;
import java.util.TreeMap;

/** Prints what java.util.Properties reads from each file, as sorted lines of "key -> value". */
public class Show {
    public static void main(String[] paths) throws Exception {
        PrintStream out = new PrintStream(System.out, true, "UTF-8");
        for (String path : paths) {
            Properties properties = new Properties();
            try (FileInputStream in = new FileInputStream(path)) {
                properties.load(in);
            }
            new TreeMap<>(properties).forEach((key, value) -> out.println(key + " -> " + value));
        }
    }
}
