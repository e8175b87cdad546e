// maven: org.apache.lucene:lucene-core:10.3.1 org.apache.lucene:lucene-queryparser:10.3.1
// flags: --enable-native-access=ALL-UNNAMED
package ecosystem;

import static support.Show.show;

import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.apache.lucene.analysis.standard.StandardAnalyzer;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.queryparser.classic.QueryParser;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.MMapDirectory;

/** Lucene writes and merges an index on disk, and searches it through memory segments of a shared arena. */
public class Lucene {
    public static void main(String[] args) throws Exception {
        Random random = new Random(1);
        StandardAnalyzer analyzer = new StandardAnalyzer();
        IndexWriterConfig config =
            new IndexWriterConfig(analyzer).setMaxBufferedDocs(4000).setOpenMode(IndexWriterConfig.OpenMode.CREATE);
        try (Directory directory = new MMapDirectory(Path.of("index"));
             IndexWriter writer = new IndexWriter(directory, config)) {
            for (int i = 0; i < 30_000; i++) {
                StringJoiner text = new StringJoiner(" ");
                for (int word = 0; word < 30; word++) text.add("w" + random.nextInt(1 + random.nextInt(3000)));
                Document document = new Document();
                document.add(new TextField("text", text.toString(), Field.Store.YES));
                writer.addDocument(document);
            }
            writer.forceMerge(1);
            try (DirectoryReader reader = DirectoryReader.open(writer)) {
                IndexSearcher searcher = new IndexSearcher(reader);
                for (String text : List.of("w1", "+w2 +w30 -w4", "\"w0 w1\"~3", "w12*", "w2999~1", "[w5 TO w51]")) {
                    Query query = new QueryParser("text", analyzer).parse(text);
                    show(text, searcher.count(query), searcher.search(query, 1).scoreDocs[0].score);
                }
            }
        }
    }
}
